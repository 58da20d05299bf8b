/* libprof/elf/demangle.h: C++ and Rust symbols as people read them. Results are strings to free(). */
#ifndef LIBPROF_ELF_DEMANGLE_H
#define LIBPROF_ELF_DEMANGLE_H

#include <stddef.h>

/* NULL if SYMBOL is not mangled, or would grow past all reason. */
char *demangle_full(const char *symbol);

/* Without return type, template arguments, parameters and ABI tags. *SCOPE_LENGTH gets the length of the
 * class or namespace that it starts with. Only for a symbol that demangle_full takes. */
char *demangle_short(const char *symbol, size_t *scope_length);

#endif
