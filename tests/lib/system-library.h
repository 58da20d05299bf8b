/* tests/lib/system-library.h: finds a library of this machine to test on. */
#ifndef TESTS_UNIT_SYSTEM_LIBRARY_H
#define TESTS_UNIT_SYSTEM_LIBRARY_H

#include "tests/lib/unit.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

/* The path of NAME, which is a soname or a path. Skips the test if it is not installed. */
static inline const char *system_library(const char *name)
{
	void *handle = name[0] == '/' ? NULL : dlopen(name, RTLD_LAZY);
	struct link_map *map;

	if (handle && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0)
		return map->l_name;
	if (name[0] != '/' || access(name, R_OK) != 0) {
		print_message("needs %s\n", name);
		skip();
	}
	return name;
}

#endif
