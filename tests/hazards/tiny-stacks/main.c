#include "../check.h"
#include <limits.h>
#include <pthread.h>

long work(long);

static void *run(void *unused)
{
	volatile char ballast[4096];

	for (size_t i = 0; i < sizeof ballast; i++)
		ballast[i] = 1;
	REPEAT(work, 100);
	CHECK(ballast[0] == 1);
	return NULL;
}

int main(void)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	CHECK(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
	for (int i = 0; i < 10; i++) {
		pthread_t thread;
		CHECK(pthread_create(&thread, &attributes, run, NULL) == 0);
		pthread_join(thread, NULL);
	}
	puts("ok");
}
