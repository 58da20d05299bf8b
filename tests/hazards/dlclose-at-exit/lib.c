#include "../check.h"
#include <dlfcn.h>

static void *plugin;

KEEP long work(long x)
{
	return MIX(x);
}

void switch_to(const char *path, const char *name, long offset)
{
	CHECK(!plugin || dlclose(plugin) == 0);
	CHECK((plugin = dlopen(path, RTLD_NOW)));
	long (*function)(long) = (long (*)(long))dlsym(plugin, name);
	for (long i = 0; i < 100; i++)
		CHECK(function(i) == MIX(i) + offset);
}

__attribute__((destructor)) static void finish(void)
{
	switch_to(HERE "libother.so", "other", 2);
	switch_to(HERE "libfirst.so", "first", 1);
	puts("ok");
}
