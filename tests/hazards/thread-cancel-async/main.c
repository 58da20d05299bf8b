#include "../check.h"
#include <pthread.h>
#include <semaphore.h>

long work(long), through(long (*)(long), long);

static sem_t started;
static long cleaned;

static void clean(void *unused)
{
	cleaned++;
}

static long call_forever(long x)
{
	sem_post(&started);
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
	for (;;)
		REPEAT(work, 1000);
}

/* With -fexceptions the handler runs only if the unwinder gets this far. */
static void *run(void *unused)
{
	pthread_cleanup_push(clean, NULL);
	through(call_forever, 0);
	pthread_cleanup_pop(0);
	return NULL;
}

int main(void)
{
	sem_init(&started, 0, 0);
	for (long i = 0; i < 100; i++) {
		pthread_t thread;
		void *result;

		CHECK(pthread_create(&thread, NULL, run, NULL) == 0);
		sem_wait(&started);
		usleep(100 + 5 * i);
		CHECK(pthread_cancel(thread) == 0);
		CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
		CHECK(cleaned == i + 1);
	}
	puts("ok");
}
