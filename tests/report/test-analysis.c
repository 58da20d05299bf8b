/* The judgements of a report, on made-up profiles whose truth is known: change or noise, and the slowest
 * rank. */
#include "tests/lib/unit.h"

#include "libprof/query/diff.h"
#include "libprof/query/imbalance.h"

#define MS UINT64_C(1000000)

enum {
	FUNCTIONS = 20,
	ROUNDS = 300,
	PERIOD_MS = 4,
};

/* One thread that calls each function of one library. */
struct run {
	struct profile profile;
	struct prof_library library;
	struct prof_thread thread;
	struct prof_function functions[FUNCTIONS];
};

static void begin_run(struct run *run, const char *library)
{
	*run = (struct run){ .library = { .name = library,
		                          .soname = library,
		                          .path = "",
		                          .build_id = "",
		                          .selected = true } };
	run->profile = (struct profile){
		.libs_setting = "",
		.functions_setting = "",
		.timing = SP_TIMING_AUTO,
		.has_stacks = true,
		.sample_period_ns = PERIOD_MS * MS,
		.libraries = &run->library,
		.library_count = 1,
		.functions = run->functions,
		.threads = &run->thread,
		.thread_count = 1,
	};
}

/* The function really ran for CPU_MS, was sampled for SAMPLED_MS, and took WALL_MS. */
static void add(struct run *run, const char *symbol, uint64_t calls, uint64_t cpu_ms, uint64_t sampled_ms,
                uint64_t wall_ms)
{
	struct prof_time wall = { .ns = wall_ms * MS, .known = true };

	run->functions[run->profile.function_count++] = (struct prof_function){
		.symbol = symbol,
		.id = symbol,
		.name = symbol,
		.short_name = symbol,
		.counted = PROF_COUNTED_EXACT,
		.calls = calls,
		.cpu_self_ns = sampled_ms * MS,
		.cpu_total_ns = sampled_ms * MS,
		.wall_self = wall,
		.wall_total = wall,
	};
	run->thread.calls += calls;
	run->profile.cpu_ns += sampled_ms * MS;
	run->profile.user_ns = run->thread.user_ns += cpu_ms * MS;
	run->profile.elapsed_ns = run->thread.end_ns += wall_ms * MS;
}

static struct diff *compare(const struct run *before, const struct run *after)
{
	return diff_new(&before->profile, &after->profile, &(struct selection_rules){ 0 }, 10);
}

/* Many short calls, so that samples hit by chance; CPU time drifts by up to 4% either way; and where CROWDED,
 * each function is kept waiting for up to twice its own time. The first takes a quarter of the run. */
static void simulate(struct run *run, uint64_t *seed, uint64_t first_percent, bool crowded)
{
	static const char symbols[FUNCTIONS][2] = { "a", "b", "c", "d", "e", "f", "g", "h", "i", "j",
		                                    "k", "l", "m", "n", "o", "p", "q", "r", "s", "t" };
	uint64_t ends[FUNCTIONS];

	begin_run(run, "libfoo.so.1");
	for (size_t i = 0; i < FUNCTIONS; i++) {
		uint64_t cpu_ms = (i == 0 ? 4 * first_percent : 6 * i) * (96 + random_below(seed, 9)) / 100;
		add(run, symbols[i], 100000, cpu_ms, 0,
		    cpu_ms + (crowded ? random_below(seed, 2 * cpu_ms) : 0));
		ends[i] = run->thread.user_ns;
	}
	for (; run->profile.cpu_ns < run->thread.user_ns; run->profile.cpu_ns += PERIOD_MS * MS) {
		uint64_t moment = random_below(seed, run->thread.user_ns);
		size_t hit = 0;

		while (ends[hit] <= moment)
			hit++;
		run->functions[hit].cpu_total_ns = run->functions[hit].cpu_self_ns += PERIOD_MS * MS;
	}
}

static void test_runs_of_one_build_pass(UNUSED_STATE)
{
	uint64_t seed = 1;
	int false_alarms = 0;

	for (int i = 0; i < ROUNDS; i++) {
		struct run before, after;

		simulate(&before, &seed, 100, i & 1);
		simulate(&after, &seed, 100, i & 2);
		struct diff *diff = compare(&before, &after);
		false_alarms += diff->failed;
		diff_free(diff);
	}
	assert_in_range(false_alarms, 0, ROUNDS / 100);
}

static void test_30_percent_slower_leads_and_fails(UNUSED_STATE)
{
	uint64_t seed = 2;

	for (int i = 0; i < ROUNDS; i++) {
		struct run before, after;

		simulate(&before, &seed, 100, false);
		simulate(&after, &seed, 130, false);
		struct diff *diff = compare(&before, &after);
		assert_string_equal(diff->rows[0].name, "a");
		assert_true(diff->rows[0].fails);
		diff_free(diff);
	}
}

static void test_a_longer_sleep_is_a_change(UNUSED_STATE)
{
	struct run before, after;

	begin_run(&before, "libfoo.so.1");
	add(&before, "nap", 2, 0, 0, 100);
	begin_run(&after, "libfoo.so.1");
	add(&after, "nap", 2, 0, 0, 130);

	struct diff *diff = compare(&before, &after);
	assert_true(diff->rows[0].fails);
	assert_int_equal(diff->rows[0].change_ns, 30 * MS);
	diff_free(diff);
}

static void test_a_sleep_elsewhere_hides_no_change(UNUSED_STATE)
{
	struct run runs[2];

	for (size_t i = 0; i < ARRAY_SIZE(runs); i++) {
		begin_run(&runs[i], "libfoo.so.1");
		add(&runs[i], "nap", 1, 0, 0, 500);
		add(&runs[i], "other", 100000, 400, 400, 400);
		add(&runs[i], "work", 100000, 200 + 60 * i, 200 + 60 * i, 200 + 60 * i);
	}

	struct diff *diff = compare(&runs[0], &runs[1]);
	assert_string_equal(diff_worst(diff)->name, "work");
	diff_free(diff);
}

static void test_clones_and_versions_are_matched(UNUSED_STATE)
{
	struct run before, after;

	begin_run(&before, "libfoo.so.1");
	add(&before, "work", 5, 400, 400, 400);
	begin_run(&after, "libfoo.so.2");
	add(&after, "work.part.0", 2, 300, 300, 300);
	add(&after, "work.isra.0", 3, 100, 100, 100);

	struct diff *diff = compare(&before, &after);
	assert_int_equal(diff->row_count, 1);
	assert_int_equal(diff->rows[0].after.calls, 5);
	assert_int_equal(diff->rows[0].change_ns, 0);
	diff_free(diff);
}

/* A job of four ranks: step() calls work(), then MPI_Barrier(), which spins in poll(). Rank 2 is late. */
static struct slowest_rank slowest_with(struct prof_rank_spread work)
{
	enum {
		STEP,
		WORK,
		BARRIER,
		POLL
	};
	static const uint32_t arc_numbers[] = { 0, 1, 2 };
	const struct prof_spread spinning = {
		.mean = 600 * MS, .max = 900 * MS, .max_rank = 0, .min_rank = 2
	};
	struct prof_library libraries[] = { { .soname = "app" },
		                            { .soname = "libmpi.so.40" },
		                            { .soname = "libc.so.6" } };
	struct prof_arc arcs[] = { { .caller = STEP, .callee = WORK },
		                   { .caller = STEP, .callee = BARRIER },
		                   { .caller = BARRIER, .callee = POLL } };
	struct prof_rank_spread waiting = { .wall_total_ns = spinning },
	                        polling = { .cpu_self_ns = spinning };
	struct prof_function functions[] = {
		[STEP] = { .ranks = &waiting, .callees = { arc_numbers, 2 } },
		[WORK] = { .ranks = &work, .callers = { arc_numbers, 1 } },
		[BARRIER] = { .library = 1,
		              .ranks = &waiting,
		              .callers = { arc_numbers + 1, 1 },
		              .callees = { arc_numbers + 2, 1 } },
		[POLL] = { .library = 2, .ranks = &polling, .callers = { arc_numbers + 2, 1 } },
	};

	return find_slowest_rank(&(struct profile){ .ranks = 4,
	                                            .elapsed_ns = 1000 * MS,
	                                            .cpu_ns = 4000 * MS,
	                                            .sample_period_ns = PERIOD_MS * MS,
	                                            .libraries = libraries,
	                                            .library_count = ARRAY_SIZE(libraries),
	                                            .functions = functions,
	                                            .function_count = ARRAY_SIZE(functions),
	                                            .arcs = arcs,
	                                            .arc_count = ARRAY_SIZE(arcs) });
}

static void test_ranks_that_spin_are_not_the_slow_ones(UNUSED_STATE)
{
	const struct prof_spread late = { .min = 100 * MS, .mean = 300 * MS, .max = 900 * MS, .max_rank = 2 };
	const struct prof_rank_spread works[] = {
		[RANK_COMPUTES_LONGEST] = { .cpu_self_ns = late },
		[RANK_TAKES_LONGEST] = { .wall_total_ns = late },
		[RANK_WAITS_LEAST] = { .calls = { 0 } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(works); i++) {
		assert_int_equal(slowest_with(works[i]).rank, 2);
		assert_int_equal(slowest_with(works[i]).evidence, i);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_runs_of_one_build_pass),
		cmocka_unit_test(test_30_percent_slower_leads_and_fails),
		cmocka_unit_test(test_a_longer_sleep_is_a_change),
		cmocka_unit_test(test_a_sleep_elsewhere_hides_no_change),
		cmocka_unit_test(test_clones_and_versions_are_matched),
		cmocka_unit_test(test_ranks_that_spin_are_not_the_slow_ones),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
