#include "../check.h"
#include "../common/filter.h"
#include <pthread.h>
#include <signal.h>

enum {
	THREADS = 4
};

long call_widely(void);

static pthread_barrier_t started;

static void *call(void *unused)
{
	sigset_t blocked;

	pthread_barrier_wait(&started);
	call_widely();
	CHECK(pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, SIGTERM));
	return NULL;
}

int main(void)
{
	pthread_t threads[THREADS];

	pthread_barrier_init(&started, NULL, THREADS + 1);
	for (int i = 0; i < THREADS; i++)
		CHECK(pthread_create(&threads[i], NULL, call, NULL) == 0);
	pthread_barrier_wait(&started);
	usleep(5000);
	forbid(NEEDED_BY_RECORDER);
	for (int i = 0; i < THREADS; i++)
		CHECK(pthread_join(threads[i], NULL) == 0);
	puts("ok");
}
