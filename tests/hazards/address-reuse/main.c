#include "../check.h"
#include <dlfcn.h>

/* One call site serves both libraries. */
KEEP static void use(const char *path, const char *name, long offset, long calls)
{
	void *plugin = dlopen(path, RTLD_LAZY);
	CHECK(plugin);
	long (*function)(long) = (long (*)(long))dlsym(plugin, name);
	CHECK(function);
	for (long i = 0; i < calls; i++)
		CHECK(function(i) == MIX(i) + offset);
	CHECK(dlclose(plugin) == 0);
	CHECK(!dlopen(path, RTLD_LAZY | RTLD_NOLOAD));
}

int main(void)
{
	for (int i = 0; i < 10; i++) {
		use(HERE "libfirst.so", "first", 1, 300);
		use(HERE "libother.so", "other", 2, 600);
	}
	puts("ok");
}
