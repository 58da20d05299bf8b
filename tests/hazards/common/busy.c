/* The program of the cases that test its surroundings: it allocates, starts a thread, forks and is sampled.
 * It calls work 30,000 times. */
#include "../check.h"
#include <pthread.h>

long work(long);

static void *run(void *unused)
{
	for (int i = 1; i <= 1000; i++) {
		char *volatile block = calloc(i, 40);
		CHECK(block && block[i] == 0);
		REPEAT(work, 10);
		free(block);
	}
	use_cpu(20);
	return NULL;
}

int main(void)
{
	pthread_t thread;

	CHECK(pthread_create(&thread, NULL, run, NULL) == 0);
	run(NULL);
	pthread_join(thread, NULL);

	pid_t child = fork();
	CHECK(child >= 0);
	if (child == 0) {
		run(NULL);
		exit(7);
	}
	CHECK(reap(child) == 7);
	puts("ok");
}
