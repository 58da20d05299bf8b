#include "libprof/elf/demangle.h"

#define HAVE_DECL_BASENAME 1

#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>

#undef ARRAY_SIZE /* libiberty has its own */
#include "libprof/elf/demangle-parts.h"
#include "libprof/util/memory.h"

enum {
	SYMBOL_MAX = 128 << 10,
	NAME_MAX_LENGTH = 1 << 20, /* back references let a short symbol stand for gigabytes */
	RUST_HASH_DIGITS = 16,

	/* libiberty keeps all its work on the stack, and so by default refuses a longer C++ symbol. */
	SHORT_SYMBOL = DEMANGLE_RECURSION_LIMIT / 2,
	STACK_BASE = 2 << 20,
	STACK_PER_LETTER = 1024,
	STACK_PER_TEMPLATE_AND_REFERENCE = 64,
	STACK_MAX = 1 << 30,
};

struct job {
	int (*demangler)(const char *symbol, int options, demangle_callbackref take, void *context);
	const char *symbol;
	int options;
	char *name;
	size_t length;
	jmp_buf too_long;
};

static void take_text(const char *text, size_t length, void *context)
{
	struct job *job = context;

	/* TEXT may then be NULL. */
	if (!length)
		return;
	if (length > NAME_MAX_LENGTH - job->length)
		longjmp(job->too_long, 1);
	job->name = prof_resize(job->name, job->length + length + 1, 1);
	*(char *)mempcpy(job->name + job->length, text, length) = '\0';
	job->length += length;
}

/* Returns the name, to free(), or NULL. */
static void *run_job(void *context)
{
	struct job *job = context;

	if (setjmp(job->too_long) == 0) {
		if (job->demangler(job->symbol, job->options, take_text, job))
			return job->name;
	}
	free(job->name);
	return NULL;
}

/* An upper bound. Printing takes an array with an item for each pair of a template and a reference. */
static size_t stack_needed(const char *symbol)
{
	size_t templates = 0, references = 0, length = 0;

	for (; symbol[length]; length++) {
		templates += symbol[length] == 'I';
		references += symbol[length] == 'R' || symbol[length] == 'O';
	}
	return STACK_BASE + length * STACK_PER_LETTER +
	       templates * references * STACK_PER_TEMPLATE_AND_REFERENCE;
}

static char *cxx_name(const char *symbol, int options)
{
	struct job job = { .demangler = cplus_demangle_v3_callback, .symbol = symbol, .options = options };

	if (strlen(symbol) <= SHORT_SYMBOL)
		return run_job(&job);

	size_t stack = stack_needed(symbol);
	pthread_attr_t attributes;
	pthread_t thread;
	void *name = NULL;

	job.options |= DMGL_NO_RECURSE_LIMIT;
	pthread_attr_init(&attributes);
	if (stack <= STACK_MAX && pthread_attr_setstacksize(&attributes, stack) == 0 &&
	    pthread_create(&thread, &attributes, run_job, &job) == 0)
		pthread_join(thread, &name);
	pthread_attr_destroy(&attributes);
	return name;
}

static void append(char **text, const char *more)
{
	AUTO_FREE char *start = *text;

	*text = prof_format("%s%s", start, more);
}

static bool demangle_cxx(const char *symbol, struct demangled *names)
{
	AUTO_FREE char *full = starts_with(symbol, "_Z") ? cxx_name(symbol, DMGL_PARAMS | DMGL_ANSI) : NULL;
	AUTO_FREE char *bare = full ? cxx_name(symbol, DMGL_ANSI) : NULL;

	if (!bare)
		return false;
	names->name = prof_format("%s", full);
	cxx_shorten(bare, names);
	/* A suffix such as .cold or .isra.0 tells a clone from its original. */
	append(&names->short_name, symbol + strcspn(symbol, "."));
	return true;
}

/* The length of SYMBOL less any suffix; 0 if it is not Rust's. The older scheme is that of C++, with a hash
 * as the last part of the name. */
static size_t rust_length(const char *symbol)
{
	static const char hash_start[] = "17h";

	if (starts_with(symbol, "_R"))
		return strcspn(symbol, ".@");
	for (const char *at = symbol; starts_with(symbol, "_ZN") && (at = strstr(at, hash_start));) {
		at += strlen(hash_start);

		const char *end = at + strspn(at, "0123456789abcdef");

		if (end - at == RUST_HASH_DIGITS && end[0] == 'E' && (!end[1] || strchr(".@", end[1])))
			return (size_t)(end + 1 - symbol);
	}
	return 0;
}

bool symbol_is_rust(const char *symbol)
{
	return rust_length(symbol) != 0;
}

bool symbol_is_part(const char *symbol)
{
	return strstr(symbol, ".cold") || strstr(symbol, ".part.");
}

static bool demangle_rust(const char *symbol, struct demangled *names)
{
	size_t length = rust_length(symbol);
	AUTO_FREE char *bare = length ? prof_format("%.*s", (int)length, symbol) : NULL;
	struct job job = { .demangler = rust_demangle_callback, .symbol = bare };

	if (!bare || !(names->name = run_job(&job)))
		return false;
	/* The older scheme has no way to write the minus sign of "->". */
	for (char *at = names->name; (at = strstr(at, " .> "));)
		at[1] = '-';
	rust_shorten(names->name, names);
	/* Link-time optimization adds this to make a name global: the function is no clone. */
	if (!starts_with(symbol + length, ".llvm.")) {
		append(&names->name, symbol + length);
		append(&names->short_name, symbol + length);
	}
	return true;
}

static bool demangle_fortran(const char *symbol, struct demangled *names)
{
	const char *rest;
	AUTO_FREE char *path = fortran_demangle(symbol, &rest);

	if (!path)
		return false;

	const char *last = strrchr(path, ':');

	names->name = prof_format("%s%s", path, rest);
	names->short_name = prof_format("%s", names->name);
	names->scope = prof_format("%.*s", last ? (int)(last - 1 - path) : 0, path);
	return true;
}

struct demangled demangle(const char *symbol)
{
	size_t length = strcspn(symbol, "@");
	AUTO_FREE char *bare = length <= SYMBOL_MAX ? prof_format("%.*s", (int)length, symbol) : NULL;
	struct demangled names;

	if (!bare ||
	    !(demangle_rust(bare, &names) || demangle_cxx(bare, &names) || demangle_fortran(bare, &names)))
		return (struct demangled){ prof_format("%s", symbol), prof_format("%s", symbol),
			                   prof_alloc(1, 1) };
	append(&names.name, symbol + length);
	append(&names.short_name, symbol + length);
	return names;
}

void demangled_free(struct demangled *names)
{
	free(names->name);
	free(names->short_name);
	free(names->scope);
}

char *demangle_short(const char *symbol)
{
	struct demangled names = demangle(symbol);

	free(names.name);
	free(names.scope);
	return names.short_name;
}
