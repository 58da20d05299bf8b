/* libprof/elf/demangle.h: the symbols of C++, Rust and Fortran as people read them. */
#ifndef LIBPROF_ELF_DEMANGLE_H
#define LIBPROF_ELF_DEMANGLE_H

#include <stdbool.h>

struct demangled {
	char *name;
	char *short_name; /* without return type, template arguments, parameters and ABI tags */
	char *scope;      /* the class, type, namespace or module that it belongs to, or "" */
};

/* A symbol that is not mangled, or would grow past all reason, is its own name. */
struct demangled demangle(const char *symbol);
void demangled_free(struct demangled *names);

/* The short name alone, to free(). */
char *demangle_short(const char *symbol);

/* Such a symbol holds a hash, which may change with each build. */
bool symbol_is_rust(const char *symbol);

/* Code that the compiler split off a function, and that is entered from there. */
bool symbol_is_part(const char *symbol);

#endif
