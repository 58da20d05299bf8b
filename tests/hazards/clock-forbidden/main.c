#include "../check.h"
#include <pthread.h>
#include <sys/prctl.h>

long work(long), through(long (*)(long), long);

static long forbid_clock(long x)
{
	return prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
}

static void *run(void *unused)
{
	REPEAT(work, 1000);
	for (volatile long i = 0; i < 20000000; i++)
		continue;
	return NULL;
}

int main(void)
{
	pthread_t thread;

	CHECK(through(forbid_clock, 0) == 1);
	CHECK(pthread_create(&thread, NULL, run, NULL) == 0 && pthread_join(thread, NULL) == 0);
	pid_t child = fork();

	run(NULL);
	if (!child)
		_exit(0);
	CHECK(reap(child) == 0);
	puts("ok");
}
