#include "../check.h"
#include <pthread.h>

long work(long), through(long (*)(long), long);

static void *call_forever(void *unused)
{
	for (;;)
		REPEAT(work, 1000);
}

static long finish(long x)
{
	use_cpu(20);
	puts("ending");
	exit(7);
}

static void *run(void *unused)
{
	return (void *)through(finish, 0);
}

int main(void)
{
	pthread_t thread;

	for (int i = 0; i < 3; i++)
		CHECK(pthread_create(&thread, NULL, i < 2 ? call_forever : run, NULL) == 0);
	pthread_exit(NULL);
}
