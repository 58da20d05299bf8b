#include "../check.h"
#include <pthread.h>
#include <stdint.h>

long *counter(void);

static void *run(void *unused)
{
	long *own = counter();

	CHECK(*own == 7 && (uintptr_t)own % 64 == 0);
	return NULL;
}

int main(void)
{
	pthread_t thread;

	CHECK(++*counter() == 8);
	CHECK(pthread_create(&thread, NULL, run, NULL) == 0);
	pthread_join(thread, NULL);
	puts("ok");
}
