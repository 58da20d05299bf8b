#include "../check.h"
#include <dlfcn.h>

long work(long);

int main(int argc, char **argv)
{
	for (char **setting = environ; *setting; setting++)
		memset(*setting, 'x', strlen(*setting));
	memset(argv[0], 'x', strlen(argv[0]));
	clearenv();

	void *plugin = dlopen(HERE "libplugin.so", RTLD_NOW);
	CHECK(plugin);
	long (*plugin_work)(long) = (long (*)(long))dlsym(plugin, "work");
	pid_t child = fork();
	REPEAT(work, 100);
	REPEAT(plugin_work, 100);
	if (child == 0)
		exit(7);
	CHECK(child > 0 && reap(child) == 7);
	puts("ok");
}
