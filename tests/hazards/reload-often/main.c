#include "../check.h"
#include <dlfcn.h>

static void reload(int times)
{
	while (times--) {
		void *plugin = dlopen(HERE "libplugin.so", RTLD_NOW);
		CHECK(plugin);
		CHECK(((long (*)(long))dlsym(plugin, "add_many"))(0) == 256);
		CHECK(dlclose(plugin) == 0);
	}
}

static long resident_bytes(void)
{
	FILE *file = fopen("/proc/self/statm", "r");
	long pages;

	CHECK(file && fscanf(file, "%*s %ld", &pages) == 1);
	fclose(file);
	return pages * getpagesize();
}

int main(void)
{
	reload(50);
	long before = resident_bytes();
	reload(950);
	CHECK(resident_bytes() - before < 4 << 20);

	FILE *maps = fopen("/proc/self/maps", "r");
	for (char line[4096]; fgets(line, sizeof line, maps);)
		CHECK(!strstr(line, "libplugin.so"));
	puts("ok");
}
