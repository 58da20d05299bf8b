/* Compilers and linkers merge functions whose code is the same, and a row then holds the calls of them all. A
 * symbol table does not tell that from an alias, so every name counts that is more than another spelling. */
#include <stdlib.h>
#include <string.h>

#include "libprof/derive/steps.h"
#include "libprof/util/memory.h"

/* SYMBOL less a clone's suffix and the underscores around it, to free(). */
static char *core_of(const char *symbol)
{
	const char *start = symbol + strspn(symbol, "_"), *end = start + strcspn(start, ".");

	while (end > start && end[-1] == '_')
		end--;
	return prof_format("%.*s", (int)(end - start), start);
}

/* F and f_ for Fortran; f.localalias, __libc_f and f__internal for a library's own use. */
static bool is_spelling_of(const char *alias, const char *symbol)
{
	AUTO_FREE char *alias_core = core_of(alias);
	AUTO_FREE char *core = core_of(symbol);
	bool is_private =
	        (alias[0] == '_' && symbol[0] != '_') || (strstr(alias, "__") && !strstr(symbol, "__"));

	return strcasecmp(alias_core, core) == 0 ||
	       (is_private && !strchr("ZR", alias[1]) && strcasestr(alias_core, core));
}

/* The variants of a constructor have one name, and so have a Rust function's instances. */
static void add_name(struct profile *p, struct prof_name *names, uint32_t *count, const char *symbol)
{
	const char *local = strstr(symbol, ".localalias");
	AUTO_FREE char *original =
	        prof_format("%.*s", (int)(local ? (size_t)(local - symbol) : strlen(symbol)), symbol);
	struct prof_name name = names_of_symbol(p, original);

	for (uint32_t i = 0; i < *count; i++)
		if (names[i].name == name.name)
			return;
	names[(*count)++] = name;
}

static const char *join(struct profile *p, const struct prof_function *f, bool in_full)
{
	AUTO_FREE const char **parts = prof_alloc(f->merged_count, sizeof *parts);

	for (uint32_t i = 0; i < f->merged_count; i++)
		parts[i] = in_full ? f->merged[i].name : f->merged[i].short_name;

	AUTO_FREE char *joined = prof_join_names(parts, f->merged_count, in_full);

	return prof_intern(p, joined);
}

void merged_names_find(struct profile *p, struct prof_function *f)
{
	/* The C library has up to ten names for a function, and merges none. */
	if (!f->alias_count || p->libraries[f->library].flags & SP_LIBRARY_RUNTIME)
		return;

	struct prof_name *names = pool_alloc(&p->store->pool, f->alias_count + 1ULL, sizeof *names);
	uint32_t count = 0;

	add_name(p, names, &count, f->symbol);
	for (uint32_t i = 0; i < f->alias_count; i++)
		if (!is_spelling_of(f->aliases[i], f->symbol))
			add_name(p, names, &count, f->aliases[i]);
	if (count == 1)
		return;
	f->merged = names;
	f->merged_count = count;
	f->name = join(p, f, true);
	f->short_name = join(p, f, false);
}
