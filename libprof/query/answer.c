#include "libprof/query/answer.h"

#include <stdlib.h>

#include "libprof/elf/elf-file.h"
#include "libprof/query/arcs.h"
#include "libprof/query/hints.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	OUTSTANDING_PERCENT = 10, /* of the selected functions' time */
	BRANCH_PERCENT = 30,
	WAIT_PERCENT = 10, /* of the run's duration */
	IDLE_PERCENT = 10, /* on a CPU for less of it */
	WAITERS_MAX = 3,
	SHORT_CALL_NS = 200, /* such a function gains more from fewer calls than from better code */
};

static bool is_soprof(const struct profile *profile, uint32_t function)
{
	return profile->libraries[profile->functions[function].library].flags & SP_LIBRARY_RECORDER;
}

/* Nobody can mend malloc, so its time goes to its callers, unless the runtime is what was asked about. */
static enum sort_key ranking_key(const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	bool has_others = false;

	if (selection->basis != SORT_CPU_SELF || !profile->has_stacks)
		return selection->basis;
	for (uint32_t i = 0; i < profile->function_count; i++) {
		if (!selection_admits(selection, i))
			continue;
		if (prof_in_runtime(profile, i) && profile->functions[i].calls)
			return SORT_CPU_SELF;
		has_others |= !prof_in_runtime(profile, i) && profile->functions[i].cpu_charged_ns;
	}
	return has_others ? SORT_CPU_CHARGED : SORT_CPU_SELF;
}

static void rank_functions(struct answer *answer, const struct selection *selection, double min_percent)
{
	const struct profile *profile = selection->profile;

	answer->functions = prof_alloc(profile->function_count, sizeof *answer->functions);
	for (uint32_t i = 0; i < profile->function_count; i++) {
		const struct prof_function *function = &profile->functions[i];
		uint64_t value = sort_value(function, answer->key);

		if (selection_admits(selection, i) && !is_soprof(profile, i) && (value || function->calls) &&
		    percent_of(value, selection->whole) >= min_percent)
			answer->functions[answer->count++] = i;
	}
	selection_sort(selection, answer->key, answer->functions, answer->count);
}

static uint32_t main_caller(const struct selection *selection, uint32_t index)
{
	const struct profile *profile = selection->profile;
	const struct prof_function *function = &profile->functions[index];

	for (uint32_t i = 0; function->symbol && i < function->callers.count; i++) {
		const struct prof_arc *arc = &profile->arcs[function->callers.at[i]];

		if (arc->caller != index && profile->functions[arc->caller].symbol && !arc->tail_call &&
		    !prof_in_runtime(profile, arc->caller) &&
		    arc_weight(selection, arc) > total_weight(selection, function) / 2)
			return arc->caller;
	}
	return PROF_NONE;
}

/* Sums what is charged to the top function by the function of the runtime that it called. */
static void find_runtime_call(struct answer *answer, const struct profile *profile)
{
	AUTO_FREE uint32_t *entries = prof_alloc(profile->context_count, sizeof *entries);
	AUTO_FREE uint64_t *sums = prof_alloc(profile->function_count, sizeof *sums);
	uint32_t largest = 0;

	for (uint32_t i = 0; i < profile->context_count; i++) {
		const struct prof_context *node = &profile->contexts[i];

		if (node->charged == i || profile->contexts[node->charged].function != answer->top)
			continue;
		entries[i] = node->parent == node->charged ? node->function : entries[node->parent];
		u64_add(&sums[entries[i]], node->self_ns);
		if (sums[entries[i]] > sums[largest])
			largest = entries[i];
	}
	if (percent_of(sums[largest], profile->functions[answer->top].cpu_charged_ns) >= BRANCH_PERCENT) {
		answer->runtime = largest;
		answer->runtime_ns = sums[largest];
	}
}

static uint32_t find_branch(const struct selection *selection, uint64_t selected)
{
	const struct profile *profile = selection->profile;
	uint32_t branch = PROF_NONE;

	for (uint32_t i = 0; selection->basis == SORT_CPU_SELF && i < profile->function_count; i++) {
		const struct prof_function *function = &profile->functions[i];

		if (selection_admits(selection, i) && function->symbol && !prof_in_runtime(profile, i) &&
		    percent_of(function->cpu_total_ns, selected) >= BRANCH_PERCENT &&
		    (branch == PROF_NONE || function->cpu_total_ns < profile->functions[branch].cpu_total_ns))
			branch = i;
	}
	return branch;
}

static void find_top(struct answer *answer, const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	uint64_t selected = 0;

	for (uint32_t i = 0; i < profile->function_count; i++)
		if (selection_admits(selection, i) && !is_soprof(profile, i))
			u64_add(&selected, sort_value(&profile->functions[i], answer->key));
	if (!answer->count || !sort_value(&profile->functions[answer->functions[0]], answer->key))
		return;
	answer->top = answer->functions[0];
	answer->stands_out = percent_of(sort_value(&profile->functions[answer->top], answer->key),
	                                selected) >= OUTSTANDING_PERCENT;
	answer->caller = main_caller(selection, answer->top);
	if (answer->key == SORT_CPU_CHARGED)
		find_runtime_call(answer, profile);
	if (!answer->stands_out)
		answer->branch = find_branch(selection, selected);
}

const struct waiter *answer_waiter(const struct answer *answer, uint32_t function)
{
	for (size_t i = 0; i < answer->waiter_count; i++)
		if (answer->waiters[i].function == function)
			return &answer->waiters[i];
	return NULL;
}

static void add_wait(struct answer *answer, const struct wait_row *row)
{
	struct waiter *waiter = (struct waiter *)answer_waiter(answer, row->function);
	struct prof_time time = { .ns = row->sum.blocked_ns, .known = true, .estimated = row->sum.estimated };

	if (waiter)
		prof_time_add(&waiter->all_time, time);
	else if (answer->waiter_count < WAITERS_MAX)
		*PROF_APPEND(answer->waiters, answer->waiter_count) =
		        (struct waiter){ row->function,     row->call, row->sum.threads,
			                 row->sum.at_least, time,      time };
}

/* A wait that its process ended in. One for a lock comes before a watchdog's sleep, however long that is. */
static const struct wait_row *find_stuck(const struct profile *profile, const struct wait_rows *rows)
{
	const struct wait_row *stuck = NULL;

	FOR_EACH (const struct wait_row, row, rows->at, rows->count) {
		if (!row->sum.open || (profile->running && !row->sum.at_least) ||
		    !wait_is_notable(profile, row))
			continue;
		if (row->sum.on_mutex)
			return row;
		if (row == rows->at)
			stuck = row;
	}
	return stuck;
}

static void find_blocked(struct answer *answer, const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	struct wait_rows rows = waits_ranked(selection, 0);
	const struct wait_row *stuck = find_stuck(profile, &rows);

	if (stuck)
		add_wait(answer, stuck);
	answer->hung = stuck;
	FOR_EACH (const struct wait_row, row, rows.at, rows.count)
		if (row != stuck && (answer->mostly_waits ? wait_explains_itself(profile, row)
		                                          : wait_is_notable(profile, row)))
			add_wait(answer, row);
	answer->mostly_idle = !answer->waiter_count &&
	                      profile->states.idle_ns > profile->states.blocked_ns / 2 &&
	                      percent_of(profile->states.running_ns + profile->states.no_core_ns,
	                                 profile->elapsed_ns) < IDLE_PERCENT;
	free(rows.at);
}

/* Where no wait was recorded, timed calls and samples still tell who was off the CPU. */
static void find_off_cpu(struct answer *answer, const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	uint32_t index = longest_waiter(selection);
	struct prof_time time =
	        index == PROF_NONE ? (struct prof_time){ 0 } : profile->functions[index].waiting_self;

	if (percent_of(time.ns, profile->elapsed_ns) >= WAIT_PERCENT)
		*PROF_APPEND(answer->waiters, answer->waiter_count) =
		        (struct waiter){ index, PROF_NONE, 1, false, time, time };
}

static bool has_source_lines(const struct prof_library *library, const struct prof_search *search)
{
	struct prof_error ignored;
	struct elf_file *file = elf_file_open(library->path, search, &ignored);
	bool found = file && elf_file_is_build_of(file, library) && elf_file_has_debug_data(file);

	elf_file_close(file);
	return found;
}

static enum next_step choose_next(const struct answer *answer, const struct profile *profile,
                                  const struct prof_search *search)
{
	if (answer->mostly_waits)
		return answer->hung ? NEXT_ALL_WAITS : NEXT_WAITING;
	if (profile->ranks > 1)
		return NEXT_RANKS;
	if (answer->top == PROF_NONE)
		return answer->waiter_count || answer->mostly_idle ? NEXT_WAITING : NEXT_FLAT;
	if (!answer->stands_out)
		return NEXT_TREE;

	const struct prof_function *top = &profile->functions[answer->top];
	bool has_short_calls = top->calls && top->cpu_total_ns / top->calls < SHORT_CALL_NS;
	bool has_callers = top->callers.count > 1;

	if (top->source_place)
		return NEXT_ANNOTATE;
	if (has_short_calls && has_callers)
		return NEXT_CALLERS;
	if (profile->has_stacks && answer->key != SORT_WALL_SELF && profile->cpu_ns &&
	    has_source_lines(&profile->libraries[top->library], search))
		return NEXT_ANNOTATE;
	if (answer->runtime != PROF_NONE || top->cpu_total_ns / 2 > top->cpu_self_ns)
		return NEXT_CALLEES;
	return has_callers ? NEXT_CALLERS : top->callers.count ? NEXT_PATHS : NEXT_TREE;
}

struct answer answer_find(const struct selection *selection, double min_percent,
                          const struct prof_search *search)
{
	struct answer answer = { .key = ranking_key(selection),
		                 .top = PROF_NONE,
		                 .caller = PROF_NONE,
		                 .runtime = PROF_NONE,
		                 .branch = PROF_NONE,
		                 .mostly_waits = waiting_is_the_answer(selection) };

	rank_functions(&answer, selection, min_percent);
	find_top(&answer, selection);
	if (selection->profile->has_waits)
		find_blocked(&answer, selection);
	else
		find_off_cpu(&answer, selection);
	answer.mostly_waits &= answer.waiter_count > 0;
	answer.next = choose_next(&answer, selection->profile, search);
	return answer;
}

void answer_free(struct answer *answer)
{
	free(answer->functions);
	free(answer->waiters);
}
