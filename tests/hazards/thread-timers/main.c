#include "../check.h"
#include <semaphore.h>
#include <signal.h>

long work(long);

static sem_t done;

static void on_timer(union sigval unused)
{
	REPEAT(work, 100);
	use_cpu(2);
	sem_post(&done);
}

int main(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD, .sigev_notify_function = on_timer };
	timer_t timer;

	sem_init(&done, 0, 0);
	CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
	for (int i = 0; i < 20; i++) {
		CHECK(timer_settime(timer, 0, &(struct itimerspec){ .it_value = { 0, 1000 } }, NULL) == 0);
		CHECK(sem_wait(&done) == 0);
	}
	puts("ok");
}
