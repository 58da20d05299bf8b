#include "../check.h"

void *open_plugin(const char *);

/* Only this library has the plugins folder in its RUNPATH. */
void *load(void)
{
	void *plugin = open_plugin("libplugin.so");
	NOT_TAIL();
	return plugin;
}
