#include "libprof/query/slowest.h"

#include <stdlib.h>

#include "libprof/query/stacks.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	ROWS_OF_EACH = 3,
	UNUSUAL_FACTOR = 10,
	NEARLY_PERCENT = 90,
};

/* Keeps MOST of LIST. With GROUPS, by place in the list, each group's first few come before any other. */
static void keep_first(struct slowest *list, size_t most, const uint32_t *groups, uint32_t group_count)
{
	AUTO_FREE uint32_t *seen = prof_alloc(group_count, sizeof *seen);
	AUTO_FREE bool *favoured = prof_alloc(list->count, sizeof *favoured);
	size_t spare = most, kept = 0;

	for (uint32_t i = 0; groups && spare && i < list->count; i++) {
		favoured[i] = seen[groups[i]]++ < ROWS_OF_EACH;
		spare -= favoured[i];
	}
	for (uint32_t i = 0; i < list->count; i++) {
		if (!favoured[i] && !spare)
			continue;
		spare -= !favoured[i];
		list->passed_over = (uint32_t)(i - kept);
		list->at[kept++] = list->at[i];
	}
	list->count = (uint32_t)kept;
}

struct slowest slowest_calls(const struct selection *selection, size_t most, bool varied)
{
	const struct profile *p = selection->profile;
	struct slowest list = { .at = prof_alloc(p->history.call_count, sizeof *list.at) };
	AUTO_FREE uint32_t *functions = prof_alloc(p->history.call_count, sizeof *functions);

	for (uint32_t i = 0; i < p->history.call_count; i++) {
		if (selection_admits(selection, p->history.calls[i].function)) {
			functions[list.count] = p->history.calls[i].function;
			list.at[list.count++] = i;
		}
	}
	keep_first(&list, most, varied ? functions : NULL, p->function_count);
	return list;
}

static int compare_events(const void *left, const void *right, void *events)
{
	const struct prof_event *a = (const struct prof_event *)events + *(const uint32_t *)left;
	const struct prof_event *b = (const struct prof_event *)events + *(const uint32_t *)right;

	return descending(a->ns, b->ns) ?: (a > b) - (a < b);
}

struct slowest slowest_waits(const struct selection *selection, size_t most, bool varied)
{
	const struct profile *p = selection->profile;
	const struct prof_event *events = p->history.events;
	struct slowest list = { .at = prof_alloc(p->history.event_count, sizeof *list.at) };
	AUTO_FREE bool *selected = stacks_selected(selection, false);

	for (uint32_t i = 0; i < p->history.event_count; i++) {
		const struct prof_wait *like = events[i].wait == PROF_NONE ? NULL : &p->waits[events[i].wait];

		if (like && like->idle_ns <= like->blocked_ns / 2 && selected[events[i].context] &&
		    events[i].ns > p->history.resolution_ns)
			list.at[list.count++] = i;
	}
	qsort_r(list.at, list.count, sizeof *list.at, compare_events, p->history.events);

	AUTO_FREE uint32_t *functions = prof_alloc(list.count, sizeof *functions);

	for (uint32_t i = 0; i < list.count; i++)
		functions[i] = p->contexts[p->contexts[events[list.at[i]].context].charged].function;
	keep_first(&list, most, varied ? functions : NULL, p->function_count);
	return list;
}

struct prof_time usual_call(const struct prof_function *function)
{
	if (function->calls < 2)
		return (struct prof_time){ 0 };
	if (!function->durations.known)
		return time_per_call(function);
	return (struct prof_time){ .ns = function->durations.median_ns, .known = true, .estimated = true };
}

static bool is_unusual(const struct profile *p, const struct prof_call *call)
{
	struct prof_time usual = usual_call(&p->functions[call->function]);

	return usual.known && call->wall_ns / UNUSUAL_FACTOR > usual.ns;
}

static bool nearly_fills(const struct prof_call *inner, const struct prof_call *outer)
{
	return inner->thread == outer->thread && inner->caller == outer->function &&
	       u64_sum(inner->start_ns, u64_sum(inner->error_ns, outer->error_ns)) >= outer->start_ns &&
	       inner->start_ns < u64_sum(outer->start_ns, outer->wall_ns) &&
	       percent_of(inner->wall_ns, outer->wall_ns) >= NEARLY_PERCENT;
}

uint32_t slowest_standing_out(const struct profile *profile, const struct slowest *calls)
{
	const struct prof_call *all = profile->history.calls;
	uint32_t best = 0;

	while (best < calls->count && !is_unusual(profile, &all[calls->at[best]]))
		best++;
	if (best == calls->count)
		best = 0;
	for (uint32_t i = best + 1; i < calls->count; i++)
		if (nearly_fills(&all[calls->at[i]], &all[calls->at[best]]))
			best = i;
	return best;
}

static struct prof_range rounded_outwards(uint64_t since_ns, uint64_t until_ns)
{
	return (struct prof_range){ true, since_ns / NS_PER_MS * NS_PER_MS,
		                    u64_sum(until_ns / NS_PER_MS * NS_PER_MS, NS_PER_MS) };
}

struct prof_range range_of_call(const struct prof_call *call)
{
	uint64_t margin_ns = call->error_ns / 2;

	return rounded_outwards(u64_sub(call->start_ns, margin_ns),
	                        u64_sum(u64_sum(call->start_ns, call->wall_ns), margin_ns));
}

struct prof_range range_of_event(const struct prof_event *event)
{
	return rounded_outwards(event->start_ns, event->end_ns);
}
