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
	for (int batch = 0; batch < 2000; batch++) {
		for (int i = 0; i < 10; i++)
			CHECK(pthread_create(&threads[i], &attributes, run, NULL) == 0);
		for (int i = 0; i < 10; i++)
			pthread_join(threads[i], NULL);
	}
	puts("ok");
}
