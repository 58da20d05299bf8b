/* What the reader does when a job's processes have more history than it keeps. */
#include <stdlib.h>

#include "libprof/model/history.h"
#include "tests/lib/unit.h"

enum {
	ROUNDS = 200,
	EVENTS = 2000,
	THREADS = 4,
};

static void fill(struct prof_event *events, uint32_t count, uint64_t *seed)
{
	uint64_t now = 0;

	for (uint32_t i = 0; i < count; i++) {
		uint64_t ns = 1 + random_below(seed, 1ULL << random_below(seed, 16));

		events[i] = (struct prof_event){ .thread = (uint32_t)((uint64_t)i * THREADS / count),
			                         .context = i,
			                         .start_ns = now,
			                         .end_ns = now + ns,
			                         .ns = ns };
		now += ns;
	}
}

/* Since the events lie end to end, the time before each is its start. */
static void test_every_prefix_keeps_its_time(UNUSED_STATE)
{
	static struct prof_event events[EVENTS];
	uint64_t seed = 1;

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t resolution = 1 + random_below(&seed, 20000), sum = 0;
		uint32_t long_ones = 0;

		fill(events, EVENTS, &seed);
		for (uint32_t i = 0; i < EVENTS; i++)
			long_ones += events[i].ns >= resolution;

		uint32_t count = history_thin(events, EVENTS, resolution);

		for (const struct prof_event *event = events; event < events + count; event++) {
			sum += event->ns;
			assert_in_range(sum + resolution, event->end_ns, event->end_ns + 2 * resolution);
			assert_true(event->ns >= resolution);
			assert_true(event->estimated || event->ns == event->end_ns - event->start_ns);
			long_ones -= !event->estimated;
		}
		assert_int_equal(long_ones, 0);
	}
}

static void test_a_large_job_is_limited(UNUSED_STATE)
{
	struct prof_history history = { .event_count = 1100000, .call_count = 300000, .resolution_ns = 1 };
	uint64_t seed = 2;
	bool has_rare_function = false;

	history.events = prof_alloc(history.event_count, sizeof *history.events);
	history.calls = prof_alloc(history.call_count, sizeof *history.calls);
	fill(history.events, history.event_count, &seed);
	for (uint32_t i = 0; i < history.call_count; i++)
		history.calls[i] = (struct prof_call){ .function = i == 0, .wall_ns = 1 + i };
	history_limit(&history);
	assert_in_range(history.event_count, 1000, 550000);
	assert_true(history.resolution_ns > 1);
	assert_in_range(history.call_count, 1000, 150000);
	for (uint32_t i = 0; i < history.call_count; i++) {
		has_rare_function |= history.calls[i].function == 1;
		if (300000 - i > history.call_floor_ns)
			assert_int_equal(history.calls[i].wall_ns, 300000 - i);
	}
	assert_true(has_rare_function);
	free(history.events);
	free(history.calls);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_every_prefix_keeps_its_time),
		cmocka_unit_test(test_a_large_job_is_limited),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
