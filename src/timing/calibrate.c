#include "src/timing/calibrate.h"

#include "src/base/clock.h"
#include "src/base/memory.h"
#include "src/counting/tally.h"
#include "src/objects/objects.h"
#include "src/probes/bind.h"
#include "src/process.h"
#include "src/setup/settings.h"
#include "src/timing/thunks.h"
#include "src/timing/timing.h"

enum {
	ROUNDS = 7,
	PLAIN_CALLS = 512,
	TIMED_CALLS = 32,
};

/* A thread of its own with one call site, whose figures stay out of the file. */
struct rig {
	struct counter counters[2];
	struct site site;
	struct tally tally;
	struct activity activity;
	struct sp_tally tally_record;
	struct sp_durations durations_record;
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

static uint64_t excess(uint64_t value, uint64_t base)
{
	return value - smaller(base, value);
}

static void measure(struct rig *rig, uintptr_t stub)
{
	static uint64_t plain[ROUNDS], counted[ROUNDS], timed[ROUNDS], inside[ROUNDS];

	for (size_t i = 0; i < ROUNDS; i++) {
		plain[i] = ticks_per_call((uintptr_t)arch_empty_function, PLAIN_CALLS);
		rig->tally_record.countdown = INT32_MAX;
		counted[i] = ticks_per_call(stub, PLAIN_CALLS);
		rig->tally_record.countdown = 0;
		rig->tally.settled = rig->tally_record.calls;
		rig->tally.pace = (struct site_pace){ .period = 1 };
		rig->tally_record.total = 0;
		timed[i] = ticks_per_call(stub, TIMED_CALLS);
		inside[i] = (uint64_t)rig->tally_record.total / TIMED_CALLS;
	}
	probe_costs.count = excess(median(counted), median(plain));
	probe_costs.timed = excess(median(timed), median(plain)) >> COST_FRACTION_BITS;
	probe_costs.inside = excess(median(inside), median(plain) >> COST_FRACTION_BITS);
}

void calibrate_once(void)
{
	static bool done;

	if (done || !thunks_available())
		return;
	done = true;
	struct rig *rig = memory_per_process(sizeof *rig);
	const struct probe *probe = bind_new_probe(recorder_object, (uintptr_t)arch_empty_function);
	struct thread *thread = this_thread;

	if (rig && probe) {
		uintptr_t area = (uintptr_t)recorder_object->bindings->area,
		          from = (uintptr_t)arch_repeated_call_return;

		rig->site.route = SITE_OWN_THUNK;
		rig->activity.record = &rig->durations_record;
		rig->tally = (struct tally){ .record = &rig->tally_record,
			                     .callee = &rig->activity,
			                     .site = &rig->site,
			                     .thunk = thunk_for(0, from, arch_stub_resume(area, probe),
			                                        probe->address) };
		rig->counters[0] = (struct counter){ from, probe->tag, &rig->tally_record, &rig->tally };
		rig->tally_record.tag = probe->tag;
		rig->thread.counters.entries = rig->counters;
		timing_start_thread(&rig->thread);
		this_thread = &rig->thread;
		counters_use(&rig->thread.counters);
		if (settings.timing == SP_TIMING_AUTO)
			counters_promote(rig->counters, 0);
		measure(rig, arch_stub_entry(area, probe));
		counters_use(&thread->counters);
		this_thread = thread;
	}
	process_update(false);
	pace_start();
}
