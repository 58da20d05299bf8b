#include "../check.h"
#include <pthread.h>

void block(void), leave(void), guarded(void (*)(void), long *);

static long destroyed, cleaned;

static void clean(void *unused)
{
	cleaned++;
}

static void *run(void *step)
{
	pthread_cleanup_push(clean, NULL);
	guarded((void (*)(void))step, &destroyed);
	pthread_cleanup_pop(0);
	return NULL;
}

int main(void)
{
	for (long i = 0; i < 60; i++) {
		pthread_t thread;
		void *result;

		CHECK(pthread_create(&thread, NULL, run, i % 3 ? (void *)block : (void *)leave) == 0);
		if (i % 3 == 1)
			usleep(500);
		if (i % 3)
			CHECK(pthread_cancel(thread) == 0);
		CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
		CHECK(destroyed == i + 1 && cleaned == i + 1);
	}
	puts("ok");
}
