#include "../check.h"
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>

enum {
	CHILDREN = 20
};

long work(long);

static atomic_long calls;
static atomic_int stop;

static void *short_life(void *unused)
{
	REPEAT(work, 100);
	calls += 100;
	return NULL;
}

static void *start_threads(void *unused)
{
	while (!stop) {
		pthread_t thread;
		CHECK(pthread_create(&thread, NULL, short_life, NULL) == 0);
		pthread_join(thread, NULL);
	}
	return NULL;
}

int main(void)
{
	pthread_t thread;

	CHECK(pthread_create(&thread, NULL, start_threads, NULL) == 0);
	for (int i = 0; i < CHILDREN; i++) {
		short_life(NULL);
		pid_t child = i % 2 ? fork() : syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
		CHECK(child >= 0);
		if (child == 0) {
			short_life(NULL);
			_exit(7);
		}
		CHECK(reap(child) == 7);
	}
	stop = 1;
	pthread_join(thread, NULL);
	expect_calls("work", calls + 100 * CHILDREN);
	puts("ok");
}
