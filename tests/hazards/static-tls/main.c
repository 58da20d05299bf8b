#include "../check.h"
#include <pthread.h>

long bump(long);

static void *run(void *unused)
{
	for (long slot = 0; slot < 512; slot++)
		CHECK(bump(slot) == (slot ? 0 : 1000));
	return NULL;
}

int main(void)
{
	pthread_t thread;

	run(NULL);
	CHECK(pthread_create(&thread, NULL, run, NULL) == 0);
	pthread_join(thread, NULL);
	puts("ok");
}
