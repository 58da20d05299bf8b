/* libprof/elf/demangle-parts.h: what demangle.c asks of each language. It strips a clone's suffix and "@plt"
 * first, and puts them back. */
#ifndef LIBPROF_ELF_DEMANGLE_PARTS_H
#define LIBPROF_ELF_DEMANGLE_PARTS_H

#include <string.h>

#include "libprof/elf/demangle.h"

/* Each sets short_name and scope. NAME is demangled, with no return type and no parameters. */
void cxx_shorten(const char *name, struct demangled *names);
void rust_shorten(const char *name, struct demangled *names);

/* If SYMBOL starts with the name of a procedure in a module or another procedure, returns that as
 * "module::procedure", to free(), and sets *REST to what follows. Else returns NULL. */
char *fortran_demangle(const char *symbol, const char **rest);

static inline bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

#endif
