#include "libprof/query/hints.h"

#include <string.h>

#include "libprof/query/groups.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	NOTABLE_NS = 50 * 1000 * 1000,
	NOTABLE_PERCENT = 20,
	MOSTLY_PERCENT = 90,
	BLOCKED_PERCENT = 95,
	MANY_CALLS = 1000 * 1000,
	TINY_CALL_NS = 50,
	CROSSING_NS = 2, /* about what a call through the PLT costs, with the inlining that it prevents */
	CROSSINGS_PERCENT = 1,
	RECORDER_PERCENT = 20,
	NAMELESS_PERCENT = 5,
};

static void add_hint(struct hints *hints, struct hint hint)
{
	*PROF_APPEND(hints->at, hints->count) = hint;
}

static bool mostly_waits(const struct prof_function *function)
{
	return function_waits(function) && function->waiting_self.ns >= NOTABLE_NS &&
	       percent_of(function->waiting_self.ns, function->wall_self.ns) >= BLOCKED_PERCENT;
}

/* Of the functions that block. On a crowded machine all wait for a core, but still get a part of one. */
static uint32_t longest_waiter(const struct selection *selection)
{
	uint32_t count;
	AUTO_FREE uint32_t *functions = selection_ranked_by(selection, SORT_WAITING, mostly_waits, &count);

	return count ? functions[0] : PROF_NONE;
}

bool waiting_is_the_answer(const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	uint32_t waiter = longest_waiter(selection);

	return selection->sort == SORT_CPU_SELF && waiter != PROF_NONE &&
	       profile->cpu_ns < profile->elapsed_ns / 4 &&
	       profile->functions[waiter].waiting_self.ns > profile->elapsed_ns / 2;
}

static void hint_at_waiting(struct hints *hints, const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	uint32_t waiter = longest_waiter(selection);
	const struct prof_function *function = waiter == PROF_NONE ? NULL : &profile->functions[waiter];
	uint64_t scale = u64_max(u64_min(profile->elapsed_ns, profile->cpu_ns), 1);

	if (function && percent_of(function->waiting_self.ns, scale) >= NOTABLE_PERCENT)
		add_hint(hints,
		         (struct hint){ HINT_MOSTLY_WAITS, waiter, PROF_NONE,
		                        .ns = u64_min(function->waiting_self.ns, function->wall_self.ns),
		                        .whole_ns = function->wall_self.ns });
}

static void hint_at_lone_thread(struct hints *hints, const struct profile *profile)
{
	for (uint32_t i = 0; i < profile->thread_count; i++) {
		const struct prof_thread *thread = &profile->threads[i];
		const struct prof_process *process = &profile->processes[thread->process];

		/* Two threads are most often one worker and the main thread that waits for it. */
		if (process->thread_count < 3 || thread->threads > 1 || thread->cpu_ns < 2 * NOTABLE_NS ||
		    percent_of(thread->cpu_ns, profile->cpu_ns) < MOSTLY_PERCENT)
			continue;
		add_hint(hints, (struct hint){ HINT_LONE_THREAD, PROF_NONE, i, thread->cpu_ns,
		                               profile->cpu_ns, process->thread_count - 1 });
	}
}

static uint64_t calls_from_other_libraries(const struct profile *profile,
                                           const struct prof_function *function)
{
	uint64_t calls = 0;

	for (uint32_t i = 0; i < function->callers.count; i++) {
		const struct prof_arc *arc = &profile->arcs[function->callers.at[i]];

		if (profile->functions[arc->caller].library != function->library)
			calls += arc->calls;
	}
	return calls;
}

static bool is_frequent(const struct prof_function *function)
{
	return function->calls >= MANY_CALLS;
}

/* Samples judge this best: one timed call that lost its CPU would stand for hundreds. */
static bool is_tiny(const struct profile *profile, const struct prof_function *function)
{
	struct prof_time each = time_per_call(function);

	if (profile->cpu_ns && profile->has_stacks)
		return function->cpu_total_ns / function->calls < TINY_CALL_NS &&
		       function->durations.median_ns < 2 * TINY_CALL_NS;
	return each.known && each.ns < TINY_CALL_NS;
}

static void hint_at_tiny_calls(struct hints *hints, const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	uint32_t count, worst = PROF_NONE;
	AUTO_FREE uint32_t *functions = selection_ranked_by(selection, SORT_CALLS, is_frequent, &count);
	uint64_t most = u64_max(MANY_CALLS - 1, (profile->user_ns + profile->system_ns) / 100 *
	                                                CROSSINGS_PERCENT / CROSSING_NS);

	for (uint32_t i = 0; i < count; i++) {
		uint64_t calls = calls_from_other_libraries(profile, &profile->functions[functions[i]]);

		if (calls > most && is_tiny(profile, &profile->functions[functions[i]])) {
			most = calls;
			worst = functions[i];
		}
	}
	if (worst != PROF_NONE)
		add_hint(hints, (struct hint){ HINT_TINY_CALLS, worst, PROF_NONE, .ns = TINY_CALL_NS,
		                               .count = most });
}

static void hint_at_own_cost(struct hints *hints, const struct profile *profile)
{
	if (profile->cpu_recorder_ns >= NOTABLE_NS &&
	    percent_of(profile->cpu_recorder_ns, profile->cpu_ns) >= RECORDER_PERCENT)
		add_hint(hints, (struct hint){ HINT_OWN_COST, PROF_NONE, PROF_NONE,
		                               .ns = profile->cpu_recorder_ns, .whole_ns = profile->cpu_ns });
}

struct hints hints_find(const struct selection *selection)
{
	struct hints hints = { 0 };

	hint_at_waiting(&hints, selection);
	hint_at_lone_thread(&hints, selection->profile);
	hint_at_tiny_calls(&hints, selection);
	hint_at_own_cost(&hints, selection->profile);
	return hints;
}

uint32_t *libraries_lacking_symbols(const struct selection *selection, bool for_lines, bool however_few,
                                    uint32_t *count)
{
	const struct profile *profile = selection->profile;
	AUTO_FREE uint64_t *lacking = prof_alloc(profile->library_count, sizeof *lacking);
	uint32_t ranked;
	uint32_t *order = libraries_ranked(selection, &ranked);

	for (uint32_t i = 0; i < profile->function_count; i++) {
		const struct prof_function *function = &profile->functions[i];

		if (for_lines ? !profile->libraries[function->library].has_lines : !function->symbol)
			lacking[function->library] +=
			        sort_value(function, for_lines ? SORT_CPU_SELF : selection->basis);
	}
	*count = 0;
	for (uint32_t i = 0; i < ranked; i++) {
		const struct prof_library *library = &profile->libraries[order[i]];
		bool has_file = !(library->flags & (SP_LIBRARY_ANONYMOUS | SP_LIBRARY_RECORDER)) &&
		                strchr(library->path, '/');
		double percent =
		        percent_of(lacking[order[i]], for_lines ? profile->cpu_ns : selection->whole);

		if (has_file && (for_lines || library->symbols != PROF_SYMBOLS_FULL) &&
		    (percent >= NAMELESS_PERCENT || (however_few && percent > 0)))
			order[(*count)++] = order[i];
	}
	return order;
}
