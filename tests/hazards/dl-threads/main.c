#include "../check.h"
#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>

enum {
	THREADS = 4,
	ROUNDS = 150
};

long through(long (*)(long), long);

static long look(long x)
{
	void *frames[32];
	CHECK(backtrace(frames, 32) >= 4);
	return x;
}

/* The first and the last thread share a library. */
static void *run(void *number)
{
	char path[sizeof HERE + 32];

	snprintf(path, sizeof path, "%slibplugin%ld.so", HERE, (long)number % 3);
	for (long i = 0; i < ROUNDS; i++) {
		void *plugin = dlopen(path, i % 2 ? RTLD_NOW : RTLD_LAZY);
		CHECK(plugin);
		long (*work)(long) = (long (*)(long))dlsym(plugin, "work");
		long (*inside)(long (*)(long), long) =
		        (long (*)(long (*)(long), long))dlsym(plugin, "through");
		CHECK(work && inside);
		REPEAT(work, 20);
		CHECK(inside(look, i) == i + 1001);
		CHECK(dlclose(plugin) == 0);
		CHECK(through(look, i) == i + 1001);
	}
	return NULL;
}

int main(void)
{
	pthread_t threads[THREADS];

	for (long i = 0; i < THREADS; i++)
		CHECK(pthread_create(&threads[i], NULL, run, (void *)i) == 0);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	puts("ok");
}
