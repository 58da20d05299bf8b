#include "../check.h"
#include <pthread.h>

long work(long);

static void *run(void *unused)
{
	REPEAT(work, 3);
	return NULL;
}

int main(void)
{
	pthread_attr_t attributes;
	pthread_t threads[10];

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 1 << 18);
	for (int batch = 0; batch < BATCHES; batch++) {
		for (int i = 0; i < 10; i++)
			CHECK(pthread_create(&threads[i], &attributes, run, NULL) == 0);
		for (int i = 0; i < 10; i++)
			pthread_join(threads[i], NULL);
	}
	expect_calls("work", BATCHES * 10 * 3);
	puts("ok");
}
