/* Shortens a demangled Rust name. Both of Rust's schemes give the same short name:
 *
 *   <a::T<u8>>::f           a::T<X>::f           b::<impl a::T<X>>::f             a::T::f
 *   <a::T as c::Trait>::f   b::<impl c::Trait for a::T>::f                        <a::T as Trait>::f
 *
 * A method belongs to its type, or if that is built in or generic, to its trait. */
#include <ctype.h>
#include <stdlib.h>

#include "libprof/elf/demangle-parts.h"
#include "libprof/util/memory.h"

/* The parts of "module::<type as trait>::rest". Each points into one string, and may be empty. */
struct path {
	const char *module, *type, *trait, *rest;
};

/* The first TEXT from AT on that lies in no angle brackets, or NULL. */
static char *find_outside(char *at, const char *text)
{
	for (int depth = 0; *at; at++) {
		if (depth == 0 && starts_with(at, text))
			return at;
		if (starts_with(at, "->"))
			at++;
		else
			depth += (*at == '<') - (*at == '>');
	}
	return NULL;
}

/* Removes "<...>" after a name, and "::<...>". */
static void drop_arguments(char *name)
{
	char *out = name;

	for (char *at = name; *at;) {
		bool follows_name =
		        out > name && (isalnum((unsigned char)out[-1]) || out[-1] == '_' || out[-1] & 0x80);
		char *open = starts_with(at, "::<") && !starts_with(at, "::<impl ") ? at + strlen("::")
		             : follows_name && *at == '<'                           ? at
		                                                                    : NULL;

		if (!open)
			*out++ = *at++;
		else if ((at = find_outside(open + 1, ">")))
			at++;
		else
			break;
	}
	*out = '\0';
}

/* Ends TEXT at its first SEPARATOR, and returns what followed; or NULL. */
static char *cut_at(char *text, const char *separator)
{
	char *at = find_outside(text, separator);

	if (!at)
		return NULL;
	*at = '\0';
	return at + strlen(separator);
}

static struct path take_apart(char *name)
{
	char *inside = name[0] == '<' ? name + 1 : cut_at(name, "::<impl ");
	char *rest = inside ? cut_at(inside, ">::") : NULL;

	if (!rest)
		return (struct path){ "", "", "", name };
	if (name[0] == '<')
		return (struct path){ "", inside, cut_at(inside, " as ") ?: "", rest };

	char *type = cut_at(inside, " for ");

	return (struct path){ name, type ?: inside, type ? inside : "", rest };
}

static const char *last_part(const char *path)
{
	for (const char *at; (at = strstr(path, "::"));)
		path = at + strlen("::");
	return path;
}

static bool is_path(const char *type)
{
	return strstr(type, "::") && !strpbrk(type, "<([&* ");
}

static const char *owner_of(const struct path *path)
{
	static const char *const pointers[] = { "&", "*", "mut ", "const ", "dyn " };
	const char *type = path->type;

	for (size_t i = 0; i < ARRAY_SIZE(pointers); i++)
		type += starts_with(type, pointers[i]) ? strlen(pointers[i]) : 0;
	return is_path(type) ? type : *path->trait ? path->trait : *path->module ? path->module : type;
}

/* A closure belongs where its function does. */
static char *scope_of(const struct path *path)
{
	const char *owner = owner_of(path);
	const char *closure = strstr(path->rest, "::{") ?: strchr(path->rest, '\0');
	char *scope =
	        prof_format("%s%s%.*s", owner, *owner ? "::" : "", (int)(closure - path->rest), path->rest);
	size_t end = (size_t)(last_part(scope) - scope);

	scope[end ? end - strlen("::") : 0] = '\0';
	return scope;
}

void rust_shorten(const char *name, struct demangled *names)
{
	AUTO_FREE char *text = prof_format("%s", name);

	drop_arguments(text);

	struct path path = take_apart(text);

	if (*path.trait)
		names->short_name =
		        prof_format("<%s as %s>::%s", path.type, last_part(path.trait), path.rest);
	else if (is_path(path.type))
		names->short_name = prof_format("%s::%s", path.type, path.rest);
	else if (*path.type)
		names->short_name = prof_format("<%s>::%s", path.type, path.rest);
	else
		names->short_name = prof_format("%s", path.rest);
	names->scope = scope_of(&path);
}
