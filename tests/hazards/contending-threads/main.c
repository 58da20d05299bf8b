#include "../check.h"
#include <pthread.h>

long work(long);

static pthread_barrier_t start;

static void *run(void *unused)
{
	pthread_barrier_wait(&start);
	REPEAT(work, 250000);
	return NULL;
}

int main(void)
{
	pthread_t threads[8];

	pthread_barrier_init(&start, NULL, 8);
	for (int i = 0; i < 8; i++)
		CHECK(pthread_create(&threads[i], NULL, run, NULL) == 0);
	for (int i = 0; i < 8; i++)
		pthread_join(threads[i], NULL);
	puts("ok");
}
