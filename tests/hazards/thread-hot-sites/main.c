#include "../check.h"
#include <dlfcn.h>
#include <pthread.h>

enum {
	THREADS = 6,
	SWEEPS = 20000,
	LOADS = 2,
	CHILDREN = 3,
	SITES = 128,
};

long sweep(long);

static void sweep_often(long (*function)(long))
{
	for (long i = 0; i < SWEEPS; i++)
		CHECK(function(i) == SITES * MIX(i));
}

static void *run(void *unused)
{
	sweep_often(sweep);
	return unused;
}

/* Each load starts with the file's own calls again. */
static void *reload(void *unused)
{
	for (int i = 0; i < LOADS; i++) {
		void *plugin = dlopen(HERE "libplugin.so", RTLD_NOW);

		CHECK(plugin);
		sweep_often((long (*)(long))dlsym(plugin, "sweep"));
		CHECK(dlclose(plugin) == 0);
	}
	return unused;
}

int main(void)
{
	pthread_t threads[THREADS + 1];

	for (int i = 0; i <= THREADS; i++)
		CHECK(pthread_create(&threads[i], NULL, i ? run : reload, NULL) == 0);
	for (int i = 0; i < CHILDREN; i++) {
		pid_t child = fork();

		if (!child) {
			sweep_often(sweep);
			_exit(0);
		}
		CHECK(reap(child) == 0);
	}
	for (int i = 0; i <= THREADS; i++)
		pthread_join(threads[i], NULL);
	puts("ok");
}
