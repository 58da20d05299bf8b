/* Stacks, cycles and timelines, against slow and obvious ways to work them out. */
#include <stdio.h>
#include <string.h>

#include "libprof/derive/finish.h"
#include "libprof/model/builder.h"
#include "tests/lib/profile-writer.h"
#include "tests/lib/unit.h"

enum {
	FUNCTIONS = 9,
	DEPTH = 12,
	ROUNDS = 100,
};

static void add_functions(struct writer *w, sp_ref *functions)
{
	for (int i = 0; i < FUNCTIONS; i++)
		functions[i] =
		        writer_function(w, 16 * (uint64_t)(i + 1), (char[]){ (char)('a' + i), 0 }, SP_EXACT);
}

static const struct prof_function *function_number(const struct profile *p, int i)
{
	return function_named(p, (char[]){ (char)('a' + i), 0 });
}

static uint64_t timeline_sum(const struct profile *p)
{
	uint64_t ns = 0;

	for (uint32_t row = 0; row < p->timeline_count; row++)
		for (uint32_t i = 0; i < p->bucket_count; i++)
			ns += p->timelines[row].cpu_ns[i];
	return ns;
}

static void test_each_sample_counts_once(UNUSED_STATE)
{
	for (uint64_t round = 0; round < ROUNDS; round++) {
		uint64_t seed = round, self[FUNCTIONS] = { 0 }, total[FUNCTIONS] = { 0 }, all = 0;
		struct writer w = writer_start(1);
		sp_ref functions[FUNCTIONS];

		add_functions(&w, functions);
		for (uint32_t stacks = 0; stacks < 30; stacks++) {
			uint64_t samples = 1 + random_below(&seed, 9), depth = 1 + random_below(&seed, DEPTH),
			         last = 0;
			sp_ref stack[DEPTH + 1] = { 0 };
			bool seen[FUNCTIONS] = { false };

			if (stacks % 10 == 9)
				writer_thread(&w, stacks, "worker");
			for (uint64_t i = 0; i < depth; i++) {
				stack[i] = functions[last = random_below(&seed, FUNCTIONS)];
				total[last] += seen[last] ? 0 : samples;
				seen[last] = true;
			}
			self[last] += samples;
			all += samples;
			writer_samples(&w, samples, stack);
		}

		struct profile *p = writer_load(&w, &(struct prof_options){ .split = round % 2 });

		for (int i = 0; i < FUNCTIONS; i++) {
			assert_int_equal(function_number(p, i)->cpu_self_ns, self[i] * MS);
			assert_int_equal(function_number(p, i)->samples, self[i]);
			assert_int_equal(function_number(p, i)->cpu_total_ns, total[i] * MS);
		}
		assert_int_equal(p->libraries[function_number(p, 0)->library].cpu_total_ns, all * MS);
		assert_int_equal(p->processes[0].cpu_ns, all * MS);
		assert_int_equal(timeline_sum(p), all * MS);
		prof_free(p);
		writer_free(&w);
	}
}

static void close_transitively(bool reaches[FUNCTIONS][FUNCTIONS])
{
	for (int via = 0; via < FUNCTIONS; via++)
		for (int a = 0; a < FUNCTIONS; a++)
			for (int b = 0; b < FUNCTIONS; b++)
				reaches[a][b] |= reaches[a][via] && reaches[via][b];
}

static void test_cycles_are_mutual_reach(UNUSED_STATE)
{
	for (uint64_t round = 0; round < ROUNDS; round++) {
		bool reaches[FUNCTIONS][FUNCTIONS] = { { false } };
		struct writer w = writer_start(1);
		sp_ref functions[FUNCTIONS];
		uint64_t seed = round;

		add_functions(&w, functions);
		for (uint64_t arcs = round % 20; arcs > 0; arcs--) {
			uint64_t a = random_below(&seed, FUNCTIONS), b = random_below(&seed, FUNCTIONS);

			reaches[a][b] = true;
			writer_calls(&w, functions[a], functions[b], 1, 10);
		}
		close_transitively(reaches);

		struct profile *p = writer_load(&w, NULL);

		for (int a = 0; a < FUNCTIONS; a++) {
			uint32_t cycle = function_number(p, a)->cycle;

			for (int b = 0; b < a; b++)
				assert_int_equal(cycle != PROF_NONE && cycle == function_number(p, b)->cycle,
				                 reaches[a][b] && reaches[b][a]);
		}
		prof_free(p);
		writer_free(&w);
	}
}

static void test_a_very_long_cycle(UNUSED_STATE)
{
	enum {
		LENGTH = 50000
	};
	struct writer w = writer_start(1);
	sp_ref first = writer_function(&w, 16, "first", SP_EXACT), last = first;

	for (uint64_t i = 2; i <= LENGTH; i++) {
		sp_ref next = writer_function(&w, 16 * i, "", SP_EXACT);

		writer_calls(&w, last, next, 1, 10);
		last = next;
	}
	writer_calls(&w, last, first, 1, 0);
	writer_calls(&w, w.main, first, 3, MS);

	struct profile *p = writer_load(&w, NULL);

	assert_int_equal(p->cycle_count, 1);
	assert_int_equal(p->cycles[0].members.count, LENGTH);
	assert_int_equal(p->cycles[0].calls, 3);
	assert_int_equal(p->cycles[0].internal_calls, LENGTH);
	prof_free(p);
	writer_free(&w);
}

static void test_tail_calls_keep_their_own_arc(UNUSED_STATE)
{
	struct writer w = writer_start(1);
	sp_ref jumper = writer_function(&w, 16, "jumper", SP_EXACT),
	       target = writer_function(&w, 32, "target", SP_EXACT);
	struct sp_site *unknown = writer_at(&w, writer_calls(&w, w.main, target, 5, 10)->site);
	struct sp_site *known = writer_at(&w, writer_calls(&w, w.main, target, 7, 10)->site);

	writer_calls(&w, w.main, target, 2, 10);
	unknown->record.flags = known->record.flags = SP_SITE_TAIL_CALL;
	known->via = jumper;

	struct profile *p = writer_load(&w, NULL);

	assert_int_equal(p->arc_count, 3);
	assert_int_equal(arc_between(p, "jumper", "target")->calls, 7);
	for (uint32_t i = 0; i < p->arc_count; i++)
		assert_int_equal(p->arcs[i].tail_call, p->arcs[i].calls != 2);
	prof_free(p);
	writer_free(&w);
}

static void test_soprof_is_one_leaf(UNUSED_STATE)
{
	struct writer w = writer_start(1);
	sp_ref work = writer_function(&w, 16, "work", SP_EXACT);

	writer_library(&w, "libsoprof.so", SP_LIBRARY_RECORDER);

	sp_ref thunk = writer_function(&w, 16, "thunk", SP_LIBRARY_NOT_CHOSEN);
	sp_ref hook = writer_function(&w, 32, "hook", SP_LIBRARY_NOT_CHOSEN);

	SAMPLES(&w, 10, w.main, thunk, work);
	SAMPLES(&w, 2, w.main, thunk, hook);
	SAMPLES(&w, 1, w.main, thunk);

	struct profile *p = writer_load(&w, NULL);

	assert_int_equal(arc_between(p, "main", "work")->cpu_ns, 10 * MS);
	assert_int_equal(function_named(p, "<soprof>")->cpu_total_ns, 3 * MS);
	assert_int_equal(p->cpu_recorder_ns, 3 * MS);
	assert_int_equal(p->context_count, 3);
	prof_free(p);
	writer_free(&w);
}

static void test_nameless_functions_are_placed(UNUSED_STATE)
{
	struct writer w = writer_start(1);
	sp_ref rare = writer_function(&w, 0x10, "rare", SP_EXACT);
	sp_ref usual = writer_function(&w, 0x20, "_ZN4Warp3runEi", SP_EXACT);
	sp_ref middle = writer_function(&w, 0x30, "", SP_NOT_EXPORTED),
	       hot = writer_function(&w, 0x40, "", SP_NOT_EXPORTED);

	SAMPLES(&w, 5, w.main, rare, hot);
	SAMPLES(&w, 3, w.main, usual, middle, hot);
	SAMPLES(&w, 3, w.main, usual, hot);
	writer_calls(&w, rare, writer_function(&w, 0x50, "", SP_EXACT), 1, 10);

	struct profile *p = writer_load(&w, NULL);

	assert_string_equal(function_named(p, "libfoo.so.1+0x40")->name,
	                    "libfoo.so.1+0x40 (under Warp::run)");
	assert_null(function_named(p, "libfoo.so.1+0x40")->symbol);
	assert_string_equal(function_named(p, "libfoo.so.1+0x50")->name, "libfoo.so.1+0x50 (under rare)");
	assert_int_equal(p->libraries[function_named(p, "rare")->library].nameless, 3);
	prof_free(p);
	writer_free(&w);
}

/* gprof's rule: a callee's time goes to its callers by their share of its calls, a cycle's as one. */
static void test_totals_without_stacks(UNUSED_STATE)
{
	static const char *const names[] = { "top", "side", "ping", "pong" };
	struct profile *p = prof_new();
	uint32_t library = prof_add_library(p, &(struct prof_library){ .name = "libold.so" });

	for (uint32_t i = 0; i < ARRAY_SIZE(names); i++)
		prof_add_name(p, prof_add_function(p, library, 16 * (uint64_t)i, 16, 0), names[i]);
	prof_add_calls(p, 0, 2, false, 3);
	prof_add_calls(p, 1, 2, false, 1);
	prof_add_calls(p, 2, 3, false, 50);
	prof_add_calls(p, 3, 2, false, 46);
	prof_add_flat_samples(p, 0, 0, 1, 10 * MS);
	prof_add_flat_samples(p, 2, 32, 1, 10 * MS);
	prof_add_flat_samples(p, 3, 48, 7, 70 * MS);
	prof_finish(p, &(struct prof_options){ .profile_only = true });
	check_model(p);
	assert_int_equal(function_named(p, "top")->cpu_total_ns, 70 * MS);
	assert_int_equal(function_named(p, "side")->cpu_total_ns, 20 * MS);
	assert_int_equal(p->cycles[0].cpu_total_ns, 80 * MS);
	prof_free(p);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_each_sample_counts_once),
		cmocka_unit_test(test_cycles_are_mutual_reach),
		cmocka_unit_test(test_a_very_long_cycle),
		cmocka_unit_test(test_tail_calls_keep_their_own_arc),
		cmocka_unit_test(test_soprof_is_one_leaf),
		cmocka_unit_test(test_nameless_functions_are_placed),
		cmocka_unit_test(test_totals_without_stacks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
