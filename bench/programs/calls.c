/* usage: calls one-site|four-sites|pointer|clock THREADS
 * Prints the CPU nanoseconds that one empty call, or one reading of the clock, takes in each thread. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
	BATCH = 100000,
	RUN_NS = 60000000,
	THREADS_MAX = 16
};

void empty(void);

static double cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

static void one_site(void)
{
	for (int i = 0; i < BATCH; i++)
		empty();
}

static void four_sites(void)
{
	for (int i = 0; i < BATCH; i += 4) {
		empty();
		empty();
		empty();
		empty();
	}
}

static void by_pointer(void)
{
	void (*function)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, "empty");

	for (int i = 0; i < BATCH; i++)
		function();
}

static void read_clock(void)
{
	for (int i = 0; i < BATCH; i++) {
#ifdef __x86_64__
		__builtin_ia32_rdtsc();
#else
		clock_gettime(CLOCK_MONOTONIC, &(struct timespec){ 0 });
#endif
	}
}

static const struct shape {
	const char *name;
	void (*batch)(void);
} shapes[] = {
	{ "one-site", one_site },
	{ "four-sites", four_sites },
	{ "pointer", by_pointer },
	{ "clock", read_clock },
};

static void (*batch)(void);
static pthread_barrier_t ready;

static void *run(void *result)
{
	long calls = 0;
	double elapsed;

	batch();
	pthread_barrier_wait(&ready);
	double start = cpu_ns();
	do {
		batch();
		calls += BATCH;
	} while ((elapsed = cpu_ns() - start) < RUN_NS);
	*(double *)result = elapsed / calls;
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS_MAX];
	double results[THREADS_MAX], sum = 0;
	int count = argc == 3 ? atoi(argv[2]) : 0;

	for (size_t i = 0; count && i < sizeof shapes / sizeof *shapes; i++)
		if (strcmp(argv[1], shapes[i].name) == 0)
			batch = shapes[i].batch;
	if (!batch || count < 1 || count > THREADS_MAX)
		return 2;

	pthread_barrier_init(&ready, NULL, count);
	for (int i = 0; i < count; i++)
		if (pthread_create(&threads[i], NULL, run, &results[i]) != 0)
			return 1;
	for (int i = 0; i < count; i++) {
		pthread_join(threads[i], NULL);
		sum += results[i];
	}
	printf("%f\n", sum / count);
}
