/* Each Fortran compiler has its own way to join a module's name to a procedure's. All write names in lower
 * case. An external procedure, such as dgemm_, keeps the name that the linker knows. */
#include <stdlib.h>

#include "libprof/elf/demangle-parts.h"
#include "libprof/util/memory.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_$"

static void add_part(char **path, const char *part, size_t length)
{
	AUTO_FREE char *start = *path;

	*path = prof_format("%s%s%.*s", start ?: "", start ? "::" : "", (int)length, part);
}

static bool starts_name(const char *text)
{
	return *text >= 'a' && *text <= 'z';
}

/* __module_MOD_procedure, or __module.submodule_MOD_procedure */
static char *from_gfortran(const char *symbol, const char **rest)
{
	static const char joint[] = "_MOD_";
	const char *end = starts_with(symbol, "__") ? strstr(symbol, joint) : NULL,
	           *at = symbol + strlen("__");
	char *path = NULL;

	if (!end || !starts_name(at) || at + strspn(at, NAME_LETTERS ".") != end + 1 || !end[strlen(joint)])
		return NULL;
	for (const char *dot; (dot = memchr(at, '.', (size_t)(end - at))); at = dot + 1)
		add_part(&path, at, (size_t)(dot - at));
	add_part(&path, at, (size_t)(end - at));
	at = end + strlen(joint);
	*rest = at + strcspn(at, ".:");
	add_part(&path, at, (size_t)(*rest - at));
	return path;
}

/* _Q, then each scope after a letter for its kind, then P and the procedure: _QMmoduleFhostPprocedure */
static char *from_flang(const char *symbol, const char **rest)
{
	char *path = NULL;

	if (!starts_with(symbol, "_Q"))
		return NULL;
	for (const char *at = symbol + strlen("_Q"); *at && strchr("MSFBP", *at);) {
		char kind = *at++;
		size_t length = strspn(at, NAME_LETTERS);

		/* A block has only a number, and the main program no name. */
		if (kind != 'B' && length)
			add_part(&path, at, length);
		at += length;
		if (kind == 'P' && length && (!*at || *at == '.')) {
			*rest = at;
			return path;
		}
	}
	free(path);
	return NULL;
}

/* module_mp_procedure_ */
static char *from_intel(const char *symbol, const char **rest)
{
	static const char joint[] = "_mp_";
	const char *middle = strstr(symbol, joint);
	char *path = NULL;

	if (!middle)
		return NULL;

	const char *procedure = middle + strlen(joint), *end = symbol + strspn(symbol, NAME_LETTERS);

	if (!starts_name(symbol) || !starts_name(procedure) || end <= procedure || end[-1] != '_' ||
	    (*end && *end != '.'))
		return NULL;
	add_part(&path, symbol, (size_t)(middle - symbol));
	add_part(&path, procedure, (size_t)(end - 1 - procedure));
	*rest = end;
	return path;
}

char *fortran_demangle(const char *symbol, const char **rest)
{
	return from_gfortran(symbol, rest) ?: from_flang(symbol, rest) ?: from_intel(symbol, rest);
}
