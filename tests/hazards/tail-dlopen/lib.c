#include "../check.h"
#include <dlfcn.h>

void *open_plugin(const char *name)
{
	return dlopen(name, RTLD_NOW);
}
