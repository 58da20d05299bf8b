/* What people type to name libraries and functions: a line for the pattern, then a name. */
#include "libprof/query/pattern.h"
#include "libprof/shared/match.h"
#include "libprof/util/memory.h"
#include "tests/fuzz/fuzz.h"

enum {
	LONGEST_EXPRESSION = 64
};

static void match_libraries(const char *list, const char *name)
{
	struct match_pattern pattern;

	while (match_next(&list, &pattern)) {
		struct match_closest closest = { .pattern = pattern };

		match_glob(&pattern, name);
		match_library(&pattern, name, NULL);
		match_library(&pattern, NULL, name);
		match_offer(&closest, name);
		REQUIRE(closest.count <= 1);
	}
	match_is_runtime(name, name);
}

static void match_function(const char *pattern, const char *name)
{
	struct prof_function function = {
		.symbol = name, .id = name, .name = name, .short_name = name, .scope = ""
	};
	const struct profile profile = { .functions = &function, .function_count = 1 };
	struct prof_error err;
	bool matches = false;

	if (!pattern_check(pattern, &err))
		return;
	uint32_t count = pattern_mark(&profile, pattern, &matches);

	REQUIRE(count == matches);
}

/* Regular expressions are the C library's, which takes exponential time or memory over counted or stacked
 * repetitions and back-references. */
static bool is_cheap_expression(const char *pattern)
{
	size_t repetitions = 0;

	for (const char *at = pattern; *at; at++) {
		if (*at == '{' || (*at == '\\' && at[1] && strchr("123456789bB<>`'", at[1])))
			return false;
		repetitions += strchr("*+?^$", *at) != NULL;
	}
	return repetitions <= 6 && strlen(pattern) <= LONGEST_EXPRESSION;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const uint8_t *newline = memchr(data, '\n', size);

	if (!newline)
		return 0;
	size_t length = (size_t)(newline - data);
	AUTO_FREE char *pattern = fuzz_text(data, length);
	AUTO_FREE char *name = fuzz_text(newline + 1, size - length - 1);

	match_libraries(pattern, name);
	if (is_cheap_expression(pattern))
		match_function(pattern, name);
	return 0;
}
