#include "libprof/query/hints.h"

#include <stdlib.h>
#include <string.h>

#include "libprof/query/groups.h"
#include "libprof/util/index-map.h"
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
	CROWDED_PERCENT = 15,
	WAIT_PERCENT = 10, /* of the run's duration */
	MANY_TRANSFERS = 2000,
	TINY_TRANSFER_BYTES = 256,
	QUICK_TRANSFER_NS = 50 * 1000, /* a slower one waits for its peer, and a buffer would not help */
	TRANSFERS_PERCENT = 1,
};

static void add_hint(struct hints *hints, struct hint hint)
{
	*PROF_APPEND(hints->at, hints->count) = hint;
}

bool machine_was_crowded(const struct profile *profile)
{
	const struct prof_states *states = &profile->states;

	return states->no_core_ns >= NOTABLE_NS &&
	       percent_of(states->no_core_ns, u64_sum(states->no_core_ns, states->running_ns)) >=
	               CROWDED_PERCENT;
}

bool wait_is_notable(const struct profile *profile, const struct wait_row *row)
{
	return !row->idle && (row->sum.at_least ||
	                      (percent_of(wait_ns_per_thread(row), profile->elapsed_ns) >= WAIT_PERCENT &&
	                       row->sum.blocked_ns >= NS_PER_MS));
}

bool wait_explains_itself(const struct profile *profile, const struct wait_row *row)
{
	return !row->idle && (row->sum.kind != SP_WAIT_CHILD || profile->process_count < 2);
}

static bool mostly_waits(const struct prof_function *function)
{
	return function_waits(function) && function->waiting_self.ns >= NOTABLE_NS &&
	       percent_of(function->waiting_self.ns, function->wall_self.ns) >= BLOCKED_PERCENT;
}

/* On a crowded machine all functions wait for a core, but still get a part of one. */
uint32_t longest_waiter(const struct selection *selection)
{
	uint32_t count;
	AUTO_FREE uint32_t *functions = selection_ranked_by(selection, SORT_WAITING, mostly_waits, &count);

	return count ? functions[0] : PROF_NONE;
}

static bool blocking_is_the_answer(const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	struct wait_rows rows = waits_ranked(selection, 0);
	uint64_t blocked_ns = 0;
	bool hung = rows.count && rows.at->sum.at_least && !rows.at->idle;

	for (size_t i = 0; i < rows.count; i++)
		u64_add(&blocked_ns,
		        wait_explains_itself(profile, &rows.at[i]) ? wait_ns_per_thread(&rows.at[i]) : 0);
	free(rows.at);
	return hung ||
	       (profile->states.running_ns < profile->elapsed_ns / 4 && blocked_ns > profile->elapsed_ns / 2);
}

bool waiting_is_the_answer(const struct selection *selection)
{
	const struct profile *profile = selection->profile;

	if (profile->has_waits)
		return !selection->sort_chosen && blocking_is_the_answer(selection);

	uint32_t waiter = longest_waiter(selection);

	return selection->basis == SORT_CPU_SELF && !selection->sort_chosen && waiter != PROF_NONE &&
	       profile->cpu_ns < profile->elapsed_ns / 4 &&
	       profile->functions[waiter].waiting_self.ns > profile->elapsed_ns / 2;
}

/* The nearest function above NODE that is not the runtime's, or PROF_NONE. */
static uint32_t caller_of(const struct profile *profile, uint32_t node)
{
	uint32_t parent = profile->contexts[node].parent;
	uint32_t function = parent == PROF_NONE
	                            ? PROF_NONE
	                            : profile->contexts[profile->contexts[parent].charged].function;

	return function != PROF_NONE && !prof_in_runtime(profile, function) ? function : PROF_NONE;
}

/* In a process that still runs, a thread may be caught at a lock by chance; at the GIL, in any. */
static bool is_stuck(const struct profile *profile, const struct wait_row *row)
{
	return row->sum.open && !prof_is_gil(&profile->functions[row->function]) &&
	       (row->sum.at_least || !profile->running || row->sum.open == row->sum.count);
}

static void hint_at_locks(struct hints *hints, const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	struct wait_rows rows = waits_ranked(selection, 1);
	const struct wait_row *longest = NULL, *first_stuck = NULL;
	uint64_t stuck = 0;

	FOR_EACH (const struct wait_row, row, rows.at, rows.count) {
		if (!row->sum.on_mutex)
			continue;
		if (is_stuck(profile, row)) {
			first_stuck = first_stuck ?: row;
			stuck += row->sum.open;
		}
		if (!longest || row->sum.blocked_ns > longest->sum.blocked_ns)
			longest = row;
	}
	if (stuck > 1)
		add_hint(hints, (struct hint){ HINT_HUNG_ON_LOCKS, first_stuck->function, PROF_NONE,
		                               .count = stuck, .other = PROF_NONE });
	else if (longest && longest->sum.blocked_ns >= NOTABLE_NS &&
	         percent_of(longest->sum.blocked_ns, profile->elapsed_ns) >= WAIT_PERCENT)
		add_hint(hints,
		         (struct hint){ HINT_CONTENDED_LOCK, longest->function, PROF_NONE,
		                        .ns = longest->sum.blocked_ns, .count = longest->sum.count,
		                        .other = caller_of(
		                                profile, profile->contexts[longest->sum.context].charged) });
	free(rows.at);
}

/* Whether all that FUNCTION's CPU time can buy is waiting. A poll is so if it hardly ever sleeps. */
static bool only_waits(const struct prof_function *function)
{
	static const char *const parts[] = {
		"sched_yield",       "pthread_yield", "thrd_yield", "spin_lock", "spinlock", "spin_wait",
		"spinwait",          "do_spin",       "busy_wait",  "trylock",   "trywait",  "GOMP_barrier",
		"gomp_team_barrier", "GOMP_loop_end", "__kmp_wait", "kmp_flag"
	};
	static const char *const polls[] = {
		"poll", "ppoll", "select", "pselect", "epoll_wait", "epoll_pwait"
	};

	for (size_t i = 0; function->symbol && i < ARRAY_SIZE(parts); i++)
		if (strcasestr(function->symbol, parts[i]))
			return true;
	for (size_t i = 0; function->symbol && i < ARRAY_SIZE(polls); i++)
		if (strcmp(function->symbol, polls[i]) == 0)
			return function->blocked_total_ns < function->cpu_total_ns / 100;
	return false;
}

/* By node: the CPU time at and below it that stays in its library or the runtime. A barrier may run the
 * program's tasks, and those are work. */
static uint64_t *times_in_own_library(const struct profile *profile)
{
	uint64_t *ns = prof_alloc(profile->context_count, sizeof *ns);

	for (uint32_t i = profile->context_count; i-- > 0;) {
		const struct prof_context *node = &profile->contexts[i];

		u64_add(&ns[i], node->self_ns);
		if (node->parent != PROF_NONE &&
		    (prof_in_runtime(profile, node->function) ||
		     profile->functions[node->function].library ==
		             profile->functions[profile->contexts[node->parent].function].library))
			u64_add(&ns[node->parent], ns[i]);
	}
	return ns;
}

/* MPI spins by design, and the report on ranks tells for whom. */
static void hint_at_spinning(struct hints *hints, const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	struct hint worst = { HINT_SPINNING, PROF_NONE, PROF_NONE, .whole_ns = profile->cpu_ns };

	if (!profile->has_waits || profile->ranks > 1)
		return;

	AUTO_FREE uint64_t *ns = times_in_own_library(profile);
	AUTO_FREE uint64_t *sums = prof_alloc(profile->context_count, sizeof *sums);
	AUTO_FREE bool *waits = prof_alloc(profile->function_count, sizeof *waits);
	struct index_map first_node = { 0 };

	for (uint32_t i = 0; i < profile->function_count; i++)
		waits[i] = profile->functions[i].cpu_total_ns >= 2 * NOTABLE_NS &&
		           only_waits(&profile->functions[i]);
	for (uint32_t i = 0; i < profile->context_count; i++) {
		const struct prof_context *node = &profile->contexts[i];

		if (node->parent == PROF_NONE || !waits[node->function])
			continue;

		uint32_t caller = profile->contexts[node->parent].function;
		uint64_t *sum = &sums[index_map_intern(&first_node, caller, node->function, i)];

		u64_add(sum, ns[i]);
		if (*sum > worst.ns && !waits[caller] &&
		    (selection_admits(selection, caller) || selection_admits(selection, node->function))) {
			worst.function = caller;
			worst.other = node->function;
			worst.ns = *sum;
		}
	}
	index_map_free(&first_node);
	if (worst.ns >= 2 * NOTABLE_NS && percent_of(worst.ns, profile->cpu_ns) >= NOTABLE_PERCENT)
		add_hint(hints, worst);
}

static void hint_at_tiny_transfers(struct hints *hints, const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	struct hint worst = { .thread = PROF_NONE, .other = PROF_NONE };

	FOR_EACH (const struct prof_io, io, profile->ios, profile->io_count) {
		bool reads = io->reads >= io->writes;
		uint64_t calls = reads ? io->reads : io->writes,
		         bytes = reads ? io->bytes_read : io->bytes_written;

		/* A socket's messages are as large as the protocol makes them. */
		if (io->kind > SP_FILE_PIPE || calls < MANY_TRANSFERS ||
		    bytes / calls >= TINY_TRANSFER_BYTES || io->wall_ns / calls >= QUICK_TRANSFER_NS ||
		    io->wall_ns <= worst.ns || !selection_admits(selection, io->function))
			continue;
		worst = (struct hint){ reads ? HINT_TINY_READS : HINT_TINY_WRITES,
			               io->function,
			               PROF_NONE,
			               .ns = io->wall_ns,
			               .count = calls,
			               .other = PROF_NONE,
			               .bytes = bytes,
			               .path = io->path };
	}
	if (worst.path && percent_of(worst.ns, profile->elapsed_ns) >= TRANSFERS_PERCENT)
		add_hint(hints, worst);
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
		add_hint(hints, (struct hint){ HINT_LONE_THREAD, PROF_NONE, i, .ns = thread->cpu_ns,
		                               profile->cpu_ns, .count = process->thread_count - 1 });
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

	hint_at_locks(&hints, selection);
	hint_at_spinning(&hints, selection);
	hint_at_tiny_transfers(&hints, selection);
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
