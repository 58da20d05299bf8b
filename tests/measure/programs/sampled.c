/* Spreads CPU time over threads and a child as tests/measure/test-samples.py expects. With an argument it
 * starts threads that live a millisecond instead, until they have used a second. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

void with_hidden(void), in_thread(long), in_child(void), in_brief_thread(void);
int sleeper(void);

static void *light(void *unused)
{
	pthread_setname_np(pthread_self(), "light");
	in_thread(200);
	return NULL;
}

static void *heavy(void *unused)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	pthread_setname_np(pthread_self(), "heavy");
	in_thread(400);
	return NULL;
}

/* A CPU timer can expire only at a tick, and a busy scheduler starts threads just after one. So the truth is
 * the thread's clock of ticks. This is the kernel's number for it. */
static long ticked_ns(void)
{
	const clockid_t own_ticks = -4;
	struct timespec time = { 0 };

	clock_gettime(own_ticks, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void *brief(void *total_ns)
{
	long start = ticked_ns();

	in_brief_thread();
	*(long *)total_ns += ticked_ns() - start;
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[2];

	if (argc > 1) {
		long total_ns = 0;

		while (total_ns < 1000000000)
			if (pthread_create(threads, NULL, brief, &total_ns) || pthread_join(threads[0], NULL))
				return 1;
		return 0;
	}
	with_hidden();
	if (fork() == 0) {
		in_child();
		exit(0);
	}
	pthread_create(&threads[0], NULL, light, NULL);
	pthread_create(&threads[1], NULL, heavy, NULL);
	sleeper();
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	return wait(NULL) < 0;
}
