#include "../check.h"
#include "../common/waiting.h"
#include "ways.h"
#include <pthread.h>

static volatile int held;
static long elapsed_ns[100];

static void *hold_and_wake(void *argument)
{
	const struct way *way = argument;

	way->hold();
	held = 1;
	if (way->wake) {
		let_sleep(getpid());
		way->wake();
	}
	return NULL;
}

static void wait_by(const struct way *way)
{
	long start = now_ns();

	way->wait();
	elapsed_ns[way - ways] += now_ns() - start;
}

static void wait_for_other_thread(const struct way *way)
{
	pthread_t thread;

	held = 0;
	CHECK(pthread_create(&thread, NULL, hold_and_wake, (void *)way) == 0);
	while (!held)
		sched_yield();
	wait_by(way);
	CHECK(pthread_join(thread, NULL) == 0);
}

static void work_alone(void)
{
	for (const struct way *way = ways; !way->hold; way++)
		wait_by(way);
	copy_by_calls();
	copy_by_messages();
	copy_by_stream();
}

int main(void)
{
	prepare();
	work_alone();
	for (const struct way *way = ways; way->name; way++)
		if (way->hold)
			wait_for_other_thread(way);
	/* Once there has been a thread, most wrappers take another path, with a system call of its own. */
	work_alone();
	for (const struct way *way = ways; way->name; way++)
		expect_waits(way->name, way->kind, way->hold ? 1 : 2, elapsed_ns[way - ways]);
	puts("ok");
}
