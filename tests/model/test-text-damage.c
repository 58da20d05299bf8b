/* Seeded damage to the parsers of text: symbols, patterns and *.syms files. tests/fuzz/ searches deeper. */
#include <stdlib.h>
#include <string.h>

#include "libprof/elf/demangle.h"
#include "libprof/query/pattern.h"
#include "libprof/read/legacy/syms.h"
#include "tests/lib/unit.h"

enum {
	ROUNDS = 5000,
	MOST_CHANGES = 3,
};

static const char *const symbols[] = {
	"_ZNSt6vectorIiSaIiEE17_M_realloc_insertIJRKiEEEvN9__gnu_cxx17__normal_iteratorIPiS1_EEDpOT_",
	"_ZZN1a1fIiEEvT_ENKUlvE_clEv.cold",
	"_ZN12_GLOBAL__N_11fB5cxx11Ev@plt",
	"_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc",
	"_ZThn16_N1acvPFviEEv",
	"_ZN4core3ptr13drop_in_place17h0123456789abcdefE",
	"_ZN1a1b37_$LT$impl$u20$shapes..geo..Circle$GT$6shrink17h9bb5e8c622204a02E",
	"_RNvXs0_NtCs5OopQKGS3lm_6shapes3geoINtB5_4GridhENtB5_5Shape4areaB7_",
	"__heat.impl_MOD_step._omp_fn.0",
	"_QMheatSimplFstepPinner",
	"heat_mp_step_",
};

/* A copy of TEXT, to be freed, with a few bytes replaced by others of its own, or by any, or by its end. */
static char *damaged(const char *text, uint64_t *seed)
{
	char *copy = strdup(text);
	size_t length = strlen(text);

	for (uint64_t changes = 1 + random_below(seed, MOST_CHANGES); changes; changes--) {
		size_t at = random_below(seed, length);

		copy[at] = random_below(seed, 4) ? text[random_below(seed, length + 1)]
		                                 : (char)random_next(seed);
	}
	return copy;
}

static void test_every_symbol_that_demangles_has_a_short_name(UNUSED_STATE)
{
	uint64_t seed = 1;
	size_t demangled = 0;

	for (size_t round = 0; round < ROUNDS; round++) {
		AUTO_FREE char *symbol = damaged(symbols[round % ARRAY_SIZE(symbols)], &seed);
		struct demangled names = demangle(symbol);

		assert_in_range(strlen(names.scope), 0, strlen(names.name));
		demangled += strcmp(names.name, symbol) != 0;
		demangled_free(&names);
	}
	assert_in_range(demangled, ROUNDS / 20, ROUNDS - 1);
}

static void test_a_damaged_pattern_is_refused_or_finds_its_own_text(UNUSED_STATE)
{
	static const char *const patterns[] = { "^a::(b|c)[0-9]+\\(.*$", "a::*[!x-z]?", "a::operator*[]" };
	uint64_t seed = 2;

	for (size_t round = 0; round < ROUNDS; round++) {
		AUTO_FREE char *pattern = damaged(patterns[round % ARRAY_SIZE(patterns)], &seed);
		struct prof_function functions[] = {
			{ .id = "f", .name = "a::b1(int)", .short_name = "a::b1", .scope = "a" },
			{ .id = "g", .name = pattern, .short_name = pattern, .scope = "" },
		};
		const struct profile profile = { .functions = functions,
			                         .function_count = ARRAY_SIZE(functions) };
		bool matches[ARRAY_SIZE(functions)] = { false };
		struct prof_error err = { "" };

		if (!pattern_check(pattern, &err)) {
			assert_true(*err.message);
			continue;
		}
		uint32_t count = pattern_mark(&profile, pattern, matches);

		assert_int_equal(count, matches[0] + matches[1]);
		assert_true(matches[1] || !*pattern || *pattern == '/');
	}
}

static void test_damaged_syms_stay_searchable(UNUSED_STATE)
{
	static const char text[] =
	        "0 T <outside>\n2002 T <end-of-libx.so>\n1130 t f\n1040 W g\n1200 T libx.so+0x1200\n";
	uint64_t seed = 3;

	for (size_t round = 0; round < ROUNDS; round++) {
		AUTO_FREE char *copy = damaged(text, &seed);
		struct syms syms = syms_parse(copy, sizeof text - 1);

		for (size_t i = 0; i < syms.count; i++) {
			assert_int_equal(syms_find(&syms, syms.at[i].address)->address, syms.at[i].address);
			assert_true(!syms.at[i].name || !strpbrk(syms.at[i].name, " \n"));
		}
		syms_free(&syms);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_every_symbol_that_demangles_has_a_short_name),
		cmocka_unit_test(test_a_damaged_pattern_is_refused_or_finds_its_own_text),
		cmocka_unit_test(test_damaged_syms_stay_searchable),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
