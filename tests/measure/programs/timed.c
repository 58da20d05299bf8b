/* Calls libtimed.so in ways whose counts tests/measure/test-times.py knows. */
#include <pthread.h>

void nap(long), spin(long), descend(int, int), quick_caller(void), slow_caller(void), mixed(void),
        in_thread(void), print_totals(void);

static void *worker(void *unused)
{
	for (int i = 0; i < 4; i++)
		in_thread();
	return NULL;
}

int main(void)
{
	pthread_t threads[3];

	for (int i = 0; i < 5; i++) {
		nap(20000);
		spin(20000);
	}
	for (int i = 0; i < 4; i++) {
		descend(10, 1);
		mixed();
	}
	quick_caller();
	slow_caller();
	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, worker, NULL);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	print_totals();
}
