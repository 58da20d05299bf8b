#include "../check.h"
#include <dlfcn.h>
#include <pthread.h>

long work(long);

static pthread_t thread;

static void *run(void *unused)
{
	REPEAT(work, 1000);
	use_cpu(10);
	return NULL;
}

__attribute__((constructor)) static void start(void)
{
	CHECK(pthread_create(&thread, NULL, run, NULL) == 0);
	pid_t child = fork();
	run(NULL);
	if (child == 0)
		_exit(7);
	CHECK(reap(child) == 7);
	CHECK(dlopen(HERE "libplugin.so", RTLD_NOW));
}

void finish(void)
{
	pthread_join(thread, NULL);
}
