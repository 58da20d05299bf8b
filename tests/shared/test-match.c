/* Library names match as people type them. */
#include "libprof/shared/match.h"
#include "tests/lib/unit.h"

#include <fnmatch.h>
#include <string.h>

#define OSSIM "libossim.so.1", "/usr/lib/libossim.so.1.8.20"

static const struct library_case {
	const char *pattern, *name, *path;
	bool matches;
} cases[] = {
	{ "libossim.so.1", OSSIM, true },
	{ "libossim.so", OSSIM, true },
	{ "libossim", OSSIM, true },
	{ "ossim", OSSIM, true },
	{ "libossim.so.1.8.20", OSSIM, true },
	{ "lib[n-p]ss*.so", OSSIM, true },
	{ "/usr/lib/libossim.so.1.8.20", OSSIM, true },
	{ "/usr/lib/libossim.so", OSSIM, true },
	{ "/usr/*", OSSIM, true },
	{ "/usr/lib/", OSSIM, true },
	{ "./libossim.so", OSSIM, true },
	{ "../lib/libossim.so.1", OSSIM, true },
	{ "libossim.so.2", OSSIM, false },
	{ "libossi", OSSIM, false },
	{ "sim", OSSIM, false },
	{ "/lib/libossim.so", OSSIM, false },
	{ "ib/libossim.so", OSSIM, false },
	{ "/opt/", OSSIM, false },
	{ "./", OSSIM, false },
	{ "libfoo.so.1", "libfoo.so.10", NULL, false },
	{ "c", "libcrypto.so.3", NULL, false },
	{ "xcb", "libxcb-shm.so.0", NULL, false },
	{ "glib", "libglib-2.0.so.0", NULL, true },
	{ "stdc++", "libstdc++.so.6", NULL, true },
	{ "_sqlite3", NULL, "/py/_sqlite3.cpython-311-x86_64-linux-gnu.so", true },
};

static void test_library(void **state)
{
	const struct library_case *c = *state;
	struct match_pattern pattern = match_pattern_of(c->pattern);

	assert_int_equal(match_library(&pattern, c->name, c->path), c->matches);
}

static void random_text(char *text, const char *const *parts, size_t count, uint64_t *seed)
{
	*text = '\0';
	for (size_t length = random_below(seed, 7); length > 0; length--)
		text = stpcpy(text, parts[random_below(seed, count)]);
}

static void test_globs_agree_with_fnmatch(UNUSED_STATE)
{
	static const char *const elements[] = { "a",    "b",     "*",    "*",    "?",   "[ab]",
		                                "[!a]", "[a-c]", "[]a]", "[a-]", "\\*", "]" };
	static const char *const letters[] = { "a", "a", "b", "c", "*", "]", "-", "/" };
	uint64_t seed = 6;
	size_t matched = 0;

	for (size_t round = 0; round < 300000; round++) {
		char glob[64], text[16];

		random_text(glob, elements, ARRAY_SIZE(elements), &seed);
		random_text(text, letters, ARRAY_SIZE(letters), &seed);

		struct match_pattern pattern = match_pattern_of(glob);
		bool expected = fnmatch(glob, text, 0) == 0;

		if (match_glob(&pattern, text) != expected)
			fail_msg("'%s' on '%s' should give %d", glob, text, expected);
		matched += expected;
	}
	assert_true(matched > 10000);
}

static void test_lists(UNUSED_STATE)
{
	const char *list = ",a b , -lib-c,,", *none = NULL;
	struct match_pattern pattern;

	assert_true(match_next(&list, &pattern) && !pattern.excludes && match_glob(&pattern, "a b"));
	assert_true(match_next(&list, &pattern) && pattern.excludes && match_glob(&pattern, "lib-c"));
	assert_false(match_next(&list, &pattern));
	assert_false(match_next(&none, &pattern));
}

static void test_runtime(UNUSED_STATE)
{
	static const char *const runtime[] = {
		"libc.so.6",     "libm.so.6",    "libstdc++.so.6",        "libc++abi.so.1",
		"libgcc_s.so.1", "libasan.so.8", "ld-linux-aarch64.so.1", "linux-vdso.so.1"
	};
	static const char *const others[] = {
		"libcrypto.so.3", "libmagic.so.1", "libc10.so", "libnss3.so", "libgomp.so.1", "ld", ""
	};

	for (size_t i = 0; i < ARRAY_SIZE(runtime); i++)
		assert_true(match_is_runtime(runtime[i], NULL));
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		assert_false(match_is_runtime(others[i], "/usr/lib/x.so"));
	assert_true(match_is_runtime("UTF-16.so", "/usr/lib/gconv/UTF-16.so"));
	assert_false(match_is_loader("libc.so.6"));
}

static void test_closest(UNUSED_STATE)
{
	static const char *const loaded[] = { "libc.so.6",       "libz.so.1",       "libssl.so.3",
		                              "libsqlite3.so.0", "libossim.so.1",   "libossim.so.1",
		                              "libxml2.so.2",    "libQt5Core.so.5", "libtorch_cpu.so" };
	static const char *const typos[][2] = { { "libosim.so", "libossim.so.1" },
		                                { "sqlite", "libsqlite3.so.0" },
		                                { "/opt/libxlm2.so", "libxml2.so.2" },
		                                { "qtcore", "libQt5Core.so.5" },
		                                { "torch", "libtorch_cpu.so" } };

	for (size_t i = 0; i < ARRAY_SIZE(typos); i++) {
		struct match_closest closest = { .pattern = match_pattern_of(typos[i][0]) };

		for (size_t j = 0; j < ARRAY_SIZE(loaded); j++)
			match_offer(&closest, loaded[j]);
		assert_int_equal(closest.count, MATCH_CLOSEST);
		assert_string_equal(closest.names[0], typos[i][1]);
		assert_string_not_equal(closest.names[1], typos[i][1]);
	}
}

int main(void)
{
	struct CMUnitTest tests[ARRAY_SIZE(cases) + 4] = {
		cmocka_unit_test(test_globs_agree_with_fnmatch),
		cmocka_unit_test(test_lists),
		cmocka_unit_test(test_runtime),
		cmocka_unit_test(test_closest),
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		tests[i + 4] = ROW_TEST(cases[i].pattern, test_library, &cases[i]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
