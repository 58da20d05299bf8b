#include "src/measure/times/calibrate.h"

#include "src/base/clock.h"
#include "src/base/memory.h"
#include "src/measure/times/timed-tally.h"
#include "src/objects/objects.h"
#include "src/patch/bind.h"
#include "src/store/process.h"
#include "src/setup/settings.h"
#include "src/patch/thunks.h"
#include "src/measure/times/timing.h"
#include "src/arch/measure.h"

enum {
	ROUNDS = 7,
	PLAIN_CALLS = 512,
	TIMED_CALLS = 32,
};

/* A thread of its own with one call site, whose figures stay out of the file. */
struct fixture {
	struct counter counters[2];
	struct site site;
	struct tally tally;
	struct timed_tally timed;
	struct activity activity;
	struct sp_timed_calls timed_record;
	struct sp_calls tally_record;
	struct sp_durations durations_record;
	struct counter_table table;
	struct thread thread;
};

struct probe_costs probe_costs;

static uint64_t median(uint64_t *values)
{
	for (size_t i = 1; i < ROUNDS; i++)
		for (size_t j = i; j > 0 && values[j] < values[j - 1]; j--) {
			uint64_t lower = values[j];

			values[j] = values[j - 1];
			values[j - 1] = lower;
		}
	return values[ROUNDS / 2];
}

static uint64_t ticks_per_call(uintptr_t target, size_t calls)
{
	uint64_t start = clock_ticks_in_order();

	arch_call_repeatedly(target, calls);
	return ((clock_ticks_in_order() - start) << COST_FRACTION_BITS) / calls;
}

static void measure(struct fixture *fixture, uintptr_t stub)
{
	static uint64_t plain[ROUNDS], counted[ROUNDS], timed[ROUNDS], inside[ROUNDS];

	for (size_t i = 0; i < ROUNDS; i++) {
		plain[i] = ticks_per_call((uintptr_t)arch_empty_function, PLAIN_CALLS);
		fixture->tally_record.countdown = INT32_MAX;
		counted[i] = ticks_per_call(stub, PLAIN_CALLS);
		fixture->tally_record.countdown = 0;
		fixture->tally.accounted = fixture->tally_record.calls;
		fixture->timed_record.total = 0;
		timed[i] = ticks_per_call(stub, TIMED_CALLS);
		inside[i] = (uint64_t)fixture->timed_record.total / TIMED_CALLS;
	}
	probe_costs.count = excess(median(counted), median(plain));
	probe_costs.timed = excess(median(timed), median(plain)) >> COST_FRACTION_BITS;
	probe_costs.inside = excess(median(inside), median(plain) >> COST_FRACTION_BITS);
}

static void promote(struct fixture *fixture)
{
	fixture->tally.redirect_tried = true;
	fixture->tally_record.calls = PLAIN_CALLS;
	counters_promote(fixture->counters, 0, 0);
}

void calibrate_once(void)
{
	static bool done;

	if (done || !thunks_available())
		return;
	done = true;
	struct fixture *fixture = memory_per_process(sizeof *fixture);
	const struct probe *probe = bind_new_probe(recorder_object, (uintptr_t)arch_empty_function);
	struct thread *thread = this_thread;

	if (fixture && probe && timing_begin_thread(&fixture->thread)) {
		uintptr_t area = (uintptr_t)recorder_object->bindings->area,
		          from = (uintptr_t)arch_repeated_call_return;

		fixture->site.route = SITE_OWN_THUNK;
		fixture->site.thunk = thunk_for(0, from, arch_stub_resume(area, probe), probe->address);
		/* It seems long, so that every call is timed. */
		fixture->activity =
		        (struct activity){ .record = &fixture->durations_record, .ticks = 1ULL << 62 };
		fixture->timed = (struct timed_tally){ .record = &fixture->timed_record,
			                               .callee = &fixture->activity };
		fixture->tally = (struct tally){ .record = &fixture->tally_record,
			                         .site = &fixture->site,
			                         .timed = &fixture->timed };
		fixture->counters[0] = (struct counter){ from | ignored_caller_bits, probe->tag,
			                                 &fixture->tally_record, &fixture->tally };
		fixture->tally_record.tag = probe->tag;
		fixture->table.entries = fixture->counters;
		fixture->thread.counters = &fixture->table;
		this_thread = &fixture->thread;
		counters_use(&fixture->table);
		if (settings.timing == SP_TIMING_AUTO)
			promote(fixture);
		measure(fixture, arch_stub_entry(area, probe));
		counters_enter_thread(thread);
		this_thread = thread;
	}
	process_set_costs((uint32_t)probe_costs.count, (uint32_t)(probe_costs.timed << COST_FRACTION_BITS));
}
