#include "../check.h"
#include <dlfcn.h>

long work(long);

int main(void)
{
	for (int i = 0; i < 20; i++) {
		CHECK(!dlopen(HERE "libbroken.so", RTLD_NOW) && strstr(dlerror(), "missing"));
		void *plugin = dlopen(HERE "libplugin.so", RTLD_NOW);
		CHECK(plugin);
		long (*plugin_work)(long) = (long (*)(long))dlsym(plugin, "work");
		REPEAT(plugin_work, 100);
		REPEAT(work, 1);
		CHECK(dlclose(plugin) == 0);
	}
	puts("ok");
}
