/* The setting that is advised against soprof's own cost follows from where that cost arose. */
#include "libprof/query/own-cost.h"
#include "tests/lib/unit.h"

enum {
	RECORDER,
	LOADER,
	LIBC,
	SLOW,
	CALLED,
	PLACES
};

static struct saving_case {
	const char *name;
	uint32_t caller; /* of soprof, in all its samples */
	enum sp_timing timing;
	enum sp_scope scope;
	uint32_t arcs;
	bool callers_sampled, one_function;
	struct saving expected;
} cases[] = {
	{ "loading", LOADER, .expected = { SAVE_PATCHING, SLOW } },
	{ "system calls", LIBC, .expected = { .kind = SAVE_WAITS } },
	{ "every call timed", SLOW, SP_TIMING_EVERY, .expected = { .kind = SAVE_TIMING } },
	{ "hidden functions", SLOW, .scope = SP_SCOPE_ALL, .expected = { .kind = SAVE_HIDDEN } },
	{ "many sites", SLOW, .arcs = 30000, .expected = { .kind = SAVE_CALLERS } },
	{ "callers sampled already", SLOW, .arcs = 30000, .callers_sampled = true,
	  .expected = { SAVE_LIBRARY, CALLED } },
	{ "one function", SLOW, .one_function = true, .expected = { SAVE_FUNCTION, CALLED } },
	{ "few sites", SLOW, .expected = { SAVE_LIBRARY, CALLED } },
};

static void test_saving(void **state)
{
	const struct saving_case *t = *state;
	struct prof_library libraries[PLACES] = {
		[RECORDER] = { .soname = "<soprof>", .flags = SP_LIBRARY_RECORDER },
		[LOADER] = { .soname = "ld-linux-x86-64.so.2", .flags = SP_LIBRARY_RUNTIME },
		[LIBC] = { .soname = "libc.so.6", .flags = SP_LIBRARY_RUNTIME, .cpu_self_ns = 9 },
		[SLOW] = { .soname = "libslow.so", .flags = SP_LIBRARY_CHOSEN, .cpu_self_ns = 2, .calls = 1 },
		[CALLED] = { .soname = "libcalled.so",
		             .flags = SP_LIBRARY_CHOSEN,
		             .cpu_self_ns = 1,
		             .calls = 99 },
	};
	struct prof_function functions[PLACES];
	struct prof_context contexts[] = { { .function = t->caller, .parent = PROF_NONE },
		                           { .function = RECORDER, .parent = 0, .self_ns = 1 } };

	for (uint32_t i = 0; i < PLACES; i++)
		functions[i] = (struct prof_function){ .library = i,
			                               .symbol = "f",
			                               .calls = i == CALLED && t->one_function ? 99 : 20 };
	struct saving saving = largest_saving(&(struct profile){ .libraries = libraries,
	                                                         .library_count = PLACES,
	                                                         .functions = functions,
	                                                         .function_count = PLACES,
	                                                         .contexts = contexts,
	                                                         .context_count = ARRAY_SIZE(contexts),
	                                                         .calls = 100,
	                                                         .has_waits = true,
	                                                         .timing = t->timing,
	                                                         .scope = t->scope,
	                                                         .arc_count = t->arcs,
	                                                         .callers_sampled = t->callers_sampled });

	assert_int_equal(saving.kind, t->expected.kind);
	assert_int_equal(saving.index, t->expected.index);
}

int main(void)
{
	struct CMUnitTest tests[ARRAY_SIZE(cases)];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		tests[i] = (struct CMUnitTest){ .name = cases[i].name,
			                        .test_func = test_saving,
			                        .initial_state = &cases[i] };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
