/* Wall times: scaling, errors, self time, open calls, waiting and percentiles. */
#include <math.h>
#include <string.h>

#include "libprof/model/estimate.h"
#include "tests/lib/profile-writer.h"
#include "tests/lib/unit.h"

static void assert_time(struct prof_time time, uint64_t ns, bool estimated)
{
	assert_true(time.known);
	assert_int_equal(time.ns, ns);
	assert_int_equal(time.estimated, estimated);
}

static struct tally_case {
	const char *name;
	struct sp_tally tally;
	struct prof_time time; /* at half a nanosecond to the tick */
} tally_cases[] = {
	{ "every call timed",
	  { .calls = 4, .timed = 4, .weight = 4, .total = 800 },
	  { 400, 0, true, false } },
	{ "no call timed", { .calls = 4 }, { 0 } },
	{ "the untimed tail is scaled",
	  { .calls = 150, .timed = 3, .weight = 100, .total = 2000 },
	  { 1500, 0, true, true } },
	{ "spread",
	  { .calls = 9, .timed = 3, .weight = 9, .total = 900, .spread = { 400 } },
	  { 450, 30, true, true } },
	{ "spread past 64 bits",
	  { .calls = 9, .timed = 3, .weight = 9, .total = 900, .spread = { 0, 1 } },
	  { 450, 3ULL << 31, true, true } },
	{ "doubt",
	  { .calls = 1, .timed = 1, .weight = 1, .total = 900, .doubt = 80 },
	  { 450, 40, true, true } },
	{ "slight probe cost",
	  { .calls = 1, .timed = 1, .weight = 1, .total = 4000, .removed = 40 },
	  { 2000, 10, true, false } },
	{ "notable probe cost",
	  { .calls = 1, .timed = 1, .weight = 1, .total = 4000, .removed = 400 },
	  { 2000, 100, true, true } },
	{ "a negative sum is 0",
	  { .calls = 1, .timed = 1, .weight = 1, .total = -30 },
	  { 0, 0, true, false } },
	{ "an abandoned call",
	  { .calls = 2, .timed = 2, .weight = 2, .total = 800, .abandoned = 1 },
	  { 400, 0, true, true } },
	{ "an open call is not scaled for",
	  { .calls = 3, .timed = 2, .weight = 2, .total = 800, .open_since = 1 },
	  { 400, 0, true, false } },
	{ "weight ahead of the count",
	  { .calls = 1, .timed = 2, .weight = 2, .total = 800 },
	  { 400, 0, true, false } },
};

static void test_tally(void **state)
{
	const struct tally_case *t = *state;
	double recursive_ns;
	struct estimate e = estimate_of_tally(&t->tally, 0.5, &recursive_ns);
	struct prof_time time = estimate_time(&e);

	assert_int_equal(time.known, t->time.known);
	assert_int_equal(time.ns, t->time.ns);
	assert_int_equal(time.error_ns, t->time.error_ns);
	assert_int_equal(time.estimated, t->time.estimated);
}

static void test_error_allows_for_probes_that_cost_nothing(UNUSED_STATE)
{
	const struct sp_timed_calls timed = { .timed = 30, .total = 1000, .removed = 4000 };
	double recursive_ns;
	struct estimate e = estimate_of_calls(30, &timed, 1, 0, false, &recursive_ns);
	struct prof_time time = estimate_time(&e);

	assert_int_equal(time.ns, 1000);
	assert_int_equal(time.ns + time.error_ns, 5000);
}

/* Times one call in 16 of simulated runs, whose true total is known. */
static void test_error_covers_the_truth(UNUSED_STATE)
{
	enum {
		RUNS = 300,
		CALLS = 8000,
		WEIGHT = 16
	};
	uint64_t seed = 1;
	int covered = 0;

	for (int run = 0; run < RUNS; run++) {
		struct sp_tally tally = { .calls = CALLS };
		uint64_t truth = 0;
		double recursive_ns;

		for (int call = 0; call < CALLS; call++) {
			uint64_t ns = random_below(&seed, 10) ? 50 : 3000;

			truth += ns;
			if (random_below(&seed, WEIGHT) || tally.weight + WEIGHT > CALLS)
				continue;
			tally.timed++;
			tally.weight += WEIGHT;
			tally.total += (int64_t)(WEIGHT * ns);
			tally.spread[0] += ns * ns * WEIGHT * (WEIGHT - 1);
		}

		struct estimate e = estimate_of_tally(&tally, 1, &recursive_ns);
		struct prof_time time = estimate_time(&e);

		covered += fabs((double)time.ns - (double)truth) <= (double)time.error_ns;
		assert_true(time.error_ns < truth / 2);
	}
	assert_true(covered >= RUNS * 98 / 100);
}

struct scene {
	struct writer w;
	sp_ref outer, inner;
	struct profile *p;
};

static int set_scene(void **state)
{
	struct scene *s = *state = prof_alloc(1, sizeof *s);

	s->w = writer_start(1);
	s->outer = writer_function(&s->w, 0x10, "outer", SP_EXACT);
	s->inner = writer_function(&s->w, 0x20, "inner", SP_EXACT);
	return 0;
}

static int clear_scene(void **state)
{
	AUTO_FREE struct scene *s = *state;

	prof_free(s->p);
	writer_free(&s->w);
	return 0;
}

static const struct prof_function *loaded(struct scene *s, const char *id)
{
	if (!s->p)
		s->p = writer_load(&s->w, NULL);
	return function_named(s->p, id);
}

static void test_self_time_and_arcs(void **state)
{
	struct scene *s = *state;

	writer_calls(&s->w, s->w.main, s->outer, 2, 100 * MS);
	writer_calls(&s->w, s->outer, s->inner, 1, 70 * MS);
	writer_calls(&s->w, s->w.main, s->inner, 50, 5 * MS);
	writer_children(&s->w, s->outer, 70 * MS);
	assert_time(loaded(s, "outer")->wall_self, 30 * MS, false);
	assert_time(loaded(s, "inner")->wall_total, 75 * MS, false);
	assert_time(arc_between(s->p, "outer", "inner")->wall, 70 * MS, false);
	assert_time(arc_between(s->p, "main", "inner")->wall, 5 * MS, false);
	assert_false(loaded(s, "main")->wall_total.known);
}

/* Three levels of 10 ms each: the inner two calls take 20 and 10. */
static void test_recursion_counts_once(void **state)
{
	struct scene *s = *state;

	writer_calls(&s->w, s->w.main, s->outer, 1, 30 * MS);
	writer_calls(&s->w, s->outer, s->outer, 2, 0)->recursive = 30 * MS;
	writer_children(&s->w, s->outer, 30 * MS);
	assert_time(loaded(s, "outer")->wall_total, 30 * MS, false);
	assert_time(loaded(s, "outer")->wall_self, 30 * MS, false);
	assert_int_equal(loaded(s, "outer")->calls, 3);
	assert_int_equal(loaded(s, "outer")->self_calls, 2);
}

static void test_negative_sums_are_clamped_last(void **state)
{
	struct scene *s = *state;

	writer_calls(&s->w, s->w.main, s->inner, 1, -40);
	writer_thread(&s->w, 2, "second");
	writer_calls(&s->w, s->w.main, s->inner, 1, 100);
	assert_time(loaded(s, "inner")->wall_total, 60, false);
}

static void test_untimed_sites_are_guessed_at(void **state)
{
	struct scene *s = *state;
	struct sp_tally *untimed = writer_calls(&s->w, s->outer, s->inner, 5, 0);

	untimed->timed = untimed->weight = 0;
	writer_calls(&s->w, s->w.main, s->inner, 10, 20 * MS);
	assert_time(loaded(s, "inner")->wall_total, 30 * MS, true);
	assert_int_equal(loaded(s, "inner")->wall_total.error_ns, 10 * MS);
	assert_false(arc_between(s->p, "outer", "inner")->wall.known);
}

static void open_call(struct scene *s, sp_ref caller, sp_ref callee, uint64_t since_ns)
{
	struct sp_tally *tally = writer_calls(&s->w, caller, callee, 0, 0);

	tally->calls = 1;
	tally->open_since = WRITER_START_TICKS + since_ns;
}

static void test_open_calls_nest(void **state)
{
	struct scene *s = *state;

	open_call(s, s->outer, s->inner, 7000 * MS);
	open_call(s, s->w.main, s->outer, 1000 * MS);
	writer_thread(&s->w, 2, "second");
	open_call(s, s->w.main, s->inner, 9000 * MS);
	assert_time(loaded(s, "outer")->wall_total, 9000 * MS, false);
	assert_time(loaded(s, "outer")->wall_self, 6000 * MS, false);
	assert_time(loaded(s, "inner")->wall_self, 4000 * MS, false);
	assert_int_equal(loaded(s, "inner")->open_calls, 2);
}

static void test_open_call_of_a_killed_process_is_an_estimate(void **state)
{
	struct scene *s = *state;

	s->w.header->end = SP_END_UNKNOWN;
	open_call(s, s->w.main, s->outer, 1000 * MS);
	assert_time(loaded(s, "outer")->wall_total, 9000 * MS, true);
	assert_string_equal(s->p->processes[0].ending, "killed, crashed or ended without libc");
}

static void make_rough(struct sp_tally *tally, uint64_t deviation_ns)
{
	tally->timed = 1;
	tally->spread[0] = deviation_ns * deviation_ns;
}

static void test_a_rough_callee_gives_way(void **state)
{
	struct scene *s = *state;

	writer_calls(&s->w, s->w.main, s->outer, 1, 100 * MS);
	make_rough(writer_calls(&s->w, s->outer, s->inner, 1000, 110 * MS), 5 * MS);
	writer_children(&s->w, s->outer, 110 * MS);
	assert_time(loaded(s, "outer")->wall_total, 100 * MS, false);
	assert_time(loaded(s, "outer")->wall_self, 0, true);
	assert_time(loaded(s, "inner")->wall_total, 100 * MS, true);
	assert_time(arc_between(s->p, "outer", "inner")->wall, 100 * MS, true);
}

static void test_a_rough_caller_gives_way(void **state)
{
	struct scene *s = *state;

	make_rough(writer_calls(&s->w, s->w.main, s->outer, 1000, 10 * MS), MS);
	writer_calls(&s->w, s->outer, s->inner, 1, 500 * MS);
	assert_time(loaded(s, "inner")->wall_total, 500 * MS, false);
	assert_time(loaded(s, "outer")->wall_total, 500 * MS, true);
	assert_time(arc_between(s->p, "main", "outer")->wall, 500 * MS, true);
}

static void test_no_total_outlasts_its_thread(void **state)
{
	struct scene *s = *state;
	struct sp_thread *thread = writer_at(&s->w, writer_thread(&s->w, 2, "brief"));

	thread->start_ns = 100 * MS;
	thread->end_ns = 300 * MS;
	make_rough(writer_calls(&s->w, s->w.main, s->outer, 1000, 250 * MS), 20 * MS);

	struct prof_time total = loaded(s, "outer")->wall_total;

	assert_time(total, 170 * MS, true);
	assert_int_equal(total.ns + total.error_ns, 200 * MS);
}

static void test_a_killed_process_outlives_its_last_sign(void **state)
{
	struct scene *s = *state;

	s->w.header->end = SP_END_UNKNOWN;
	s->w.header->elapsed_ns = MS;
	writer_calls(&s->w, s->w.main, s->outer, 1, 250 * MS);
	assert_time(loaded(s, "outer")->wall_total, 250 * MS, false);
	assert_int_equal(s->p->elapsed_ns, 250 * MS);
}

static void test_waiting_points_at_the_sleeper(void **state)
{
	struct scene *s = *state;

	writer_calls(&s->w, s->w.main, s->outer, 1, 1000 * MS);
	writer_calls(&s->w, s->outer, s->inner, 1, 700 * MS);
	writer_children(&s->w, s->outer, 700 * MS);
	SAMPLES(&s->w, 300, s->w.main, s->outer);
	SAMPLES(&s->w, 100, s->w.main, s->outer, s->inner);
	assert_int_equal(loaded(s, "outer")->waiting.ns, 600 * MS);
	assert_int_equal(loaded(s, "outer")->waiting_self.ns, 0);
	assert_int_equal(loaded(s, "inner")->waiting_self.ns, 600 * MS);
	assert_int_equal(s->p->warning_count, 0);
}

static void test_a_busy_thread_did_not_wait(void **state)
{
	struct scene *s = *state;
	struct sp_thread *thread = writer_at(&s->w, s->w.thread);

	/* It jumped to code that is not counted, so no stack has it. */
	thread->user_ns = 9900 * MS;
	writer_calls(&s->w, s->w.main, s->outer, 1, 9000 * MS);
	SAMPLES(&s->w, 9900, s->w.main, writer_function(&s->w, 0x30, "hidden", SP_NOT_EXPORTED));
	assert_int_equal(loaded(s, "outer")->waiting.ns, 100 * MS);
}

static void test_self_times_fit_into_the_outermost_call(void **state)
{
	struct scene *s = *state;

	writer_calls(&s->w, s->w.main, s->outer, 1, 100 * MS);
	make_rough(writer_calls(&s->w, writer_function(&s->w, 0x30, "hidden", SP_NOT_EXPORTED), s->inner,
	                        1000, 110 * MS),
	           5 * MS);
	writer_children(&s->w, s->outer, 110 * MS);
	assert_time(loaded(s, "outer")->wall_self, 0, true);
	assert_time(loaded(s, "inner")->wall_self, 100 * MS, true);
}

static void test_waiting_is_unknown_without_samples(void **state)
{
	struct scene *s = *state;

	s->w.header->sample_period_ns = 0;
	writer_calls(&s->w, s->w.main, s->outer, 1, 1000 * MS);
	assert_false(loaded(s, "outer")->waiting.known);
	assert_int_equal(s->p->warning_count, 0);
}

static void test_disagreements_are_told(void **state)
{
	struct scene *s = *state;

	s->w.header->user_ns = 3000 * MS;
	writer_calls(&s->w, s->w.main, s->outer, 1, 100 * MS);
	SAMPLES(&s->w, 900, s->w.main, s->outer);
	loaded(s, "outer");
	assert_true(has_warning(s->p, "timed calls and samples disagree for outer"));
	assert_true(has_warning(s->p, "0.90 s of CPU time but the kernel counted 3.00 s"));
}

static void test_a_few_late_samples_prove_no_disagreement(void **state)
{
	struct scene *s = *state;

	s->w.header->sample_period_ns = 17 * MS;
	writer_calls(&s->w, s->w.main, s->outer, 1, 60 * MS);
	SAMPLES(&s->w, 6, s->w.main, s->outer);
	loaded(s, "outer");
	assert_false(has_warning(s->p, "disagree"));
	assert_true(has_warning(s->p, "only 6 CPU samples"));
}

/* Durations spread evenly on a logarithmic scale, against the true order statistics. */
static void test_percentiles(void **state)
{
	enum {
		CALLS = 1000
	};
	struct scene *s = *state;
	struct sp_durations *durations = writer_children(&s->w, s->outer, 0);
	uint64_t ticks[CALLS];

	s->w.header->ns_per_tick = 3ULL << 31;
	for (int i = 0; i < CALLS; i++) {
		ticks[i] = (uint64_t)(100 * pow(1.01, i));
		durations->buckets[(int)log2((double)ticks[i]) - 3]++;
	}
	durations->shortest = ticks[0];
	durations->longest = ticks[CALLS - 1];
	writer_calls(&s->w, s->w.main, s->outer, CALLS, MS);

	struct prof_durations found = loaded(s, "outer")->durations;

	assert_int_equal(found.shortest_ns, 150);
	assert_int_equal(found.longest_ns, u64_round(1.5 * (double)ticks[CALLS - 1]));
	assert_in_range(found.median_ns, ticks[495] * 3 / 2, ticks[505] * 3 / 2);
	assert_in_range(found.p99_ns, ticks[985] * 3 / 2, ticks[995] * 3 / 2);
}

/* Random acyclic graphs whose times contradict each other wildly. */
static void test_callees_never_exceed_their_caller(UNUSED_STATE)
{
	enum {
		FUNCTIONS = 12
	};

	for (uint64_t round = 0; round < 200; round++) {
		struct writer w = writer_start(1);
		sp_ref functions[FUNCTIONS];
		uint64_t seed = round;

		for (uint64_t i = 0; i < FUNCTIONS; i++) {
			functions[i] = writer_function(&w, 16 * (i + 1), "", SP_EXACT);
			for (uint64_t k = 0; k < 3; k++) {
				struct sp_tally *tally =
				        writer_calls(&w, i ? functions[random_below(&seed, i)] : w.main,
				                     functions[i], 9, (int64_t)random_below(&seed, 50 * MS));

				if (random_below(&seed, 2))
					make_rough(tally, random_below(&seed, 5 * MS));
			}
		}

		struct profile *p = writer_load(&w, NULL);

		for (uint32_t i = 0; i < p->function_count; i++) {
			const struct prof_function *f = &p->functions[i];
			uint64_t ns = f->wall_self.ns;

			for (uint32_t k = 0; k < f->callees.count; k++)
				ns += p->arcs[f->callees.at[k]].wall.ns;
			assert_true(!f->wall_total.known || ns <= f->wall_total.ns);
		}
		prof_free(p);
		writer_free(&w);
	}
}

#define SCENE_TEST(test) cmocka_unit_test_setup_teardown(test, set_scene, clear_scene)

int main(void)
{
	const struct CMUnitTest others[] = {
		cmocka_unit_test(test_error_covers_the_truth),
		cmocka_unit_test(test_error_allows_for_probes_that_cost_nothing),
		cmocka_unit_test(test_callees_never_exceed_their_caller),
		SCENE_TEST(test_self_time_and_arcs),
		SCENE_TEST(test_recursion_counts_once),
		SCENE_TEST(test_negative_sums_are_clamped_last),
		SCENE_TEST(test_untimed_sites_are_guessed_at),
		SCENE_TEST(test_open_calls_nest),
		SCENE_TEST(test_open_call_of_a_killed_process_is_an_estimate),
		SCENE_TEST(test_a_rough_callee_gives_way),
		SCENE_TEST(test_a_rough_caller_gives_way),
		SCENE_TEST(test_no_total_outlasts_its_thread),
		SCENE_TEST(test_a_killed_process_outlives_its_last_sign),
		SCENE_TEST(test_waiting_points_at_the_sleeper),
		SCENE_TEST(test_a_busy_thread_did_not_wait),
		SCENE_TEST(test_self_times_fit_into_the_outermost_call),
		SCENE_TEST(test_waiting_is_unknown_without_samples),
		SCENE_TEST(test_disagreements_are_told),
		SCENE_TEST(test_a_few_late_samples_prove_no_disagreement),
		SCENE_TEST(test_percentiles),
	};
	struct CMUnitTest tests[ARRAY_SIZE(others) + ARRAY_SIZE(tally_cases)];

	memcpy(tests, others, sizeof others);
	for (size_t i = 0; i < ARRAY_SIZE(tally_cases); i++)
		tests[ARRAY_SIZE(others) + i] = ROW_TEST(tally_cases[i].name, test_tally, &tally_cases[i]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
