#include "../check.h"
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

int nap(long), poll_nothing(int);
void spin(atomic_int *);

static atomic_int stop;

/* Like many worker threads, this one leaves signals to the main thread. */
static void *worker(void *unused)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	spin(&stop);
	return NULL;
}

int main(void)
{
	pthread_t thread;

	CHECK(pthread_create(&thread, NULL, worker, NULL) == 0);
	for (int i = 0; i < 50; i++) {
		CHECK(nap(2) == 0);
		CHECK(poll_nothing(2) == 0);
	}
	stop = 1;
	pthread_join(thread, NULL);
	puts("ok");
}
