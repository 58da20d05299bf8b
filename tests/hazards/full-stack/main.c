#include "../check.h"
#include <alloca.h>
#include <pthread.h>

void burn(long);

static void *run(void *unused)
{
	pthread_attr_t attributes;
	void *lowest;
	size_t size;

	CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
	CHECK(pthread_attr_getstack(&attributes, &lowest, &size) == 0);

	volatile char *ballast = alloca((char *)&size - (char *)lowest - 2048);
	*ballast = 1;
	for (int i = 0; i < 100; i++)
		burn(2000000);
	CHECK(*ballast == 1);
	return NULL;
}

int main(void)
{
	pthread_t thread;

	CHECK(pthread_create(&thread, NULL, run, NULL) == 0);
	pthread_join(thread, NULL);
	puts("ok");
}
