#include "libprof/query/pattern.h"

#include <fnmatch.h>
#include <regex.h>
#include <string.h>

#include "libprof/util/memory.h"
#include "libprof/util/spelling.h"

typedef bool matcher(const void *pattern, const char *name);

static bool is_equal(const void *pattern, const char *name)
{
	return strcmp(pattern, name) == 0;
}

static bool is_part(const void *pattern, const char *name)
{
	return strstr(name, pattern) != NULL;
}

static bool fits_glob(const void *pattern, const char *name)
{
	return fnmatch(pattern, name, 0) == 0;
}

static bool fits_regex(const void *pattern, const char *name)
{
	return regexec(pattern, name, 0, NULL, 0) == 0;
}

static bool tail_fits(const char *name, matcher *fits, const void *pattern)
{
	for (const char *tail = name; !fits(pattern, tail); tail += strlen("::")) {
		tail = strstr(tail, "::");
		if (!tail)
			return false;
	}
	return true;
}

static bool name_fits(struct prof_name name, matcher *fits, const void *pattern)
{
	/* Rust's <Type as Trait>::method is also Type::method. */
	const char *method = name.short_name[0] == '<' ? strstr(name.short_name, ">::") : NULL;
	AUTO_FREE char *plain = method ? prof_format("%s%s", name.scope, method + 1) : NULL;

	return fits(pattern, name.name) || tail_fits(name.short_name, fits, pattern) ||
	       (plain && tail_fits(plain, fits, pattern));
}

/* Model.forward is also forward, and either may follow its file: net.py:forward. The ways with a file serve
 * only to tell namesakes apart, so a part of one matches nothing. */
static bool python_fits(const struct prof_function *function, matcher *fits, const void *pattern)
{
	const char *dot = strrchr(function->name, '.'), *bare = dot ? dot + 1 : function->name;

	if (fits(pattern, bare))
		return true;
	if (fits == is_part || fits == fits_regex || !strchr(pattern, ':'))
		return false;

	const char *file = prof_module_file(function->file);
	AUTO_FREE char *whole = prof_format("%s:%s", file, function->name);
	AUTO_FREE char *brief = prof_format("%s:%s", file, bare);
	AUTO_FREE char *shown = prof_format("%s %s", function->name, function->source_place);

	return fits(pattern, whole) || fits(pattern, brief) || fits(pattern, shown);
}

static bool function_matches(const struct prof_function *function, matcher *fits, const void *pattern)
{
	if (fits(pattern, function->id) || (function->source_place && python_fits(function, fits, pattern)))
		return true;
	if (is_equal == fits && (fits(pattern, function->name) || fits(pattern, function->short_name)))
		return true;
	/* The names of a function with no symbol speak of its caller, which is another function. */
	if (!function->symbol)
		return false;

	for (uint32_t i = 0; i < function->alias_count; i++) {
		if (fits(pattern, function->aliases[i]))
			return true;
	}
	for (uint32_t i = 1; i < function->merged_count; i++) {
		if (name_fits(function->merged[i], fits, pattern))
			return true;
	}
	return name_fits(prof_own_name(function), fits, pattern);
}

static uint32_t mark(const struct profile *profile, matcher *fits, const void *pattern, bool *matches)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < profile->function_count; i++) {
		if (function_matches(&profile->functions[i], fits, pattern)) {
			matches[i] = true;
			count++;
		}
	}
	return count;
}

static bool has_slashes(const char *pattern)
{
	size_t length = strlen(pattern);

	return length > 2 && pattern[0] == '/' && pattern[length - 1] == '/';
}

static bool looks_like_regex(const char *pattern)
{
	return has_slashes(pattern) || strpbrk(pattern, "^$|\\") || strstr(pattern, ".*") ||
	       strstr(pattern, ".+") || strstr(pattern, "]+");
}

static int compile(regex_t *regex, const char *pattern)
{
	int margin = has_slashes(pattern);
	AUTO_FREE char *text = prof_format("%.*s", (int)strlen(pattern) - 2 * margin, pattern + margin);

	return regcomp(regex, text, REG_EXTENDED | REG_NOSUB);
}

bool pattern_check(const char *pattern, struct prof_error *err)
{
	regex_t regex;
	char cause[128];

	if (!*pattern)
		return prof_fail(err, NULL, "a function's name or pattern cannot be empty");
	if (!looks_like_regex(pattern))
		return true;

	int status = compile(&regex, pattern);
	if (status == 0) {
		regfree(&regex);
		return true;
	}
	regerror(status, &regex, cause, sizeof cause);
	return prof_fail(err, NULL, "'%s' is not a valid regular expression: %s", pattern, cause);
}

uint32_t pattern_mark(const struct profile *profile, const char *pattern, bool *matches)
{
	uint32_t count = mark(profile, is_equal, pattern, matches);
	regex_t regex;

	if (count > 0)
		return count;
	if (!looks_like_regex(pattern))
		return mark(profile, strpbrk(pattern, "*?[") ? fits_glob : is_part, pattern, matches);
	if (compile(&regex, pattern) == 0) {
		count = mark(profile, fits_regex, &regex, matches);
		regfree(&regex);
	}
	return count;
}

const char *pattern_for(const struct profile *profile, uint32_t function)
{
	const struct prof_function *f = &profile->functions[function];
	const char *name = f->symbol ? prof_own_name(f).short_name : f->id, *best = name;
	AUTO_FREE bool *matches = prof_alloc(profile->function_count, sizeof *matches);
	uint32_t namesakes = mark(profile, is_equal, name, matches);
	struct prof_error ignored;

	for (const char *tail = name; f->symbol && (tail = strstr(tail, "::"));) {
		tail += strlen("::");
		if (!strchr(tail, '>') && mark(profile, is_equal, tail, matches) == namesakes)
			best = tail;
	}
	return pattern_check(best, &ignored) ? best : f->id;
}

char *pattern_suggest(const struct profile *profile, const char *pattern)
{
	struct guesses guesses = { .typed = pattern };

	for (uint32_t i = 0; i < profile->function_count; i++) {
		const struct prof_function *function = &profile->functions[i];
		const char *name = prof_own_name(function).short_name;

		if (!function->symbol ||
		    (!function->callers.count && !function->callees.count && !function->samples))
			continue;
		guesses_offer(&guesses, name, name);
		for (const char *tail = name; (tail = strstr(tail, "::"));) {
			tail += strlen("::");
			guesses_offer(&guesses, tail, name);
		}
	}
	return guesses_question(&guesses, "");
}
