#include "../check.h"
#include <link.h>

static long in_place_of_through(long (*callback)(long), long x)
{
	return -1;
}

unsigned la_version(unsigned version)
{
	return version;
}

unsigned la_objopen(struct link_map *map, Lmid_t space, uintptr_t *cookie)
{
	return LA_FLG_BINDTO | LA_FLG_BINDFROM;
}

uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned index, uintptr_t *from, uintptr_t *to, unsigned *flags,
                       const char *name)
{
	return strcmp(name, "through") == 0 ? (uintptr_t)in_place_of_through : symbol->st_value;
}
