#include "../check.h"
#include <dlfcn.h>

long work(long);

static void use(const char *path, int flags, long sign)
{
	void *plugin = dlopen(path, RTLD_LAZY | flags);
	CHECK(plugin);
	long (*entry)(long) = (long (*)(long))dlsym(plugin, "entry");
	for (long i = 0; i < 200; i++)
		CHECK(entry(i) == sign * MIX(i) + 1);
}

int main(void)
{
	REPEAT(work, 100);
	use(HERE "libdeep.so", RTLD_DEEPBIND, -1);
	use(HERE "libshallow.so", 0, 1);
	puts("ok");
}
