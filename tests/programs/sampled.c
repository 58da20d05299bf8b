/* Spreads CPU time over threads and a child as tests/test-samples.py expects. With an argument it starts
 * threads that live a millisecond instead. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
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

static void *brief(void *unused)
{
	in_brief_thread();
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[2];

	if (argc > 1) {
		for (int i = 0; i < 1500; i++)
			if (pthread_create(threads, NULL, brief, NULL) || pthread_join(threads[0], NULL))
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
