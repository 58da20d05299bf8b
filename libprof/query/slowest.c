#include "libprof/query/slowest.h"

#include <stdlib.h>

#include "libprof/query/stacks.h"
#include "libprof/query/waits.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	ROWS_OF_EACH = 3,
	NOTABLE_NS = 10 * NS_PER_MS,
	UNUSUAL_FACTOR = 10,
	NEARLY_PERCENT = 90,
};

enum pass {
	FIRST_OF_EACH,
	NOT_DULL,
	ANY,
};

static bool nearly_fills(const struct prof_call *inner, const struct prof_call *outer)
{
	return inner != outer && inner->thread == outer->thread && inner->caller == outer->function &&
	       u64_sum(inner->start_ns, u64_sum(inner->error_ns, outer->error_ns)) >= outer->start_ns &&
	       inner->start_ns < u64_sum(outer->start_ns, outer->wall_ns) &&
	       percent_of(inner->wall_ns, outer->wall_ns) >= NEARLY_PERCENT;
}

/* Whether the call at PLACE only hands on from one call in LIST to another. */
static bool is_wrapper(const struct profile *p, const struct slowest *list, uint32_t place)
{
	const struct prof_call *calls = p->history.calls, *call = &calls[list->at[place]];
	bool fills = false, is_filled = false;

	for (uint32_t i = 0; i < list->count && !(fills && is_filled); i++) {
		fills |= nearly_fills(call, &calls[list->at[i]]);
		is_filled |= nearly_fills(&calls[list->at[i]], call);
	}
	return fills && is_filled;
}

/* Whether the wait at PLACE is in a thread that does far less than its share of the work. */
static bool is_in_background(const struct profile *p, const struct slowest *list, uint32_t place)
{
	const struct prof_event *event = &p->history.events[list->at[place]];

	return !p->waits[event->wait].on_mutex &&
	       p->threads[event->thread].states.running_ns <
	               p->states.running_ns / p->thread_count / UNUSUAL_FACTOR;
}

/* What --slowest goes by, apart from length. */
struct variety {
	const uint32_t *functions; /* by place in the list */
	bool (*is_dull)(const struct profile *p, const struct slowest *list, uint32_t place);
	uint32_t notable; /* the first so many: a shorter one never displaces them */
};

/* Each function's first few come before any other, and the dull last. Returns what is left of SPARE. */
static size_t choose(const struct profile *p, const struct slowest *list, const struct variety *variety,
                     uint32_t first, uint32_t end, size_t spare, bool *chosen)
{
	AUTO_FREE uint32_t *seen = prof_alloc(p->function_count, sizeof *seen);

	for (int pass = variety && end - first > spare ? FIRST_OF_EACH : ANY; pass <= ANY; pass++) {
		for (uint32_t i = first; spare && i < end; i++) {
			if (chosen[i] ||
			    (pass == FIRST_OF_EACH && seen[variety->functions[i]]++ >= ROWS_OF_EACH))
				continue;
			chosen[i] = pass == ANY || !variety->is_dull(p, list, i);
			spare -= chosen[i];
		}
	}
	return spare;
}

/* Keeps MOST of LIST: with no VARIETY, the first. */
static void keep(const struct profile *p, struct slowest *list, size_t most, const struct variety *variety)
{
	AUTO_FREE bool *chosen = prof_alloc(list->count, sizeof *chosen);
	uint32_t notable = variety ? variety->notable : 0, kept = 0;

	choose(p, list, variety, notable, list->count, choose(p, list, variety, 0, notable, most, chosen),
	       chosen);
	for (uint32_t i = 0; i < list->count; i++) {
		if (!chosen[i])
			continue;
		list->passed_over = i - kept;
		list->at[kept++] = list->at[i];
	}
	list->count = kept;
}

struct slowest slowest_calls(const struct selection *selection, size_t most, bool varied)
{
	const struct profile *p = selection->profile;
	struct slowest list = { .at = prof_alloc(p->history.call_count, sizeof *list.at) };
	AUTO_FREE uint32_t *functions = prof_alloc(p->history.call_count, sizeof *functions);
	struct variety variety = { functions, is_wrapper, 0 };

	for (uint32_t i = 0; i < p->history.call_count; i++) {
		if (selection_admits(selection, p->history.calls[i].function)) {
			functions[list.count] = p->history.calls[i].function;
			list.at[list.count++] = i;
			variety.notable += p->history.calls[i].wall_ns >= NOTABLE_NS;
		}
	}
	keep(p, &list, most, varied ? &variety : NULL);
	return list;
}

uint64_t slowest_complete_from(const struct profile *p)
{
	if (p->timing == SP_TIMING_EVERY)
		return p->history.call_floor_ns;
	if (!p->sample_period_ns || !p->has_waits)
		return UINT64_MAX;
	return u64_max(p->history.call_floor_ns, p->history.sighting_ns);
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
	struct variety variety = { functions, is_in_background, 0 };

	for (uint32_t i = 0; i < list.count; i++) {
		functions[i] = p->contexts[p->contexts[events[list.at[i]].context].charged].function;
		variety.notable += events[list.at[i]].ns >= NOTABLE_NS;
	}
	keep(p, &list, most, varied ? &variety : NULL);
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

/* The way down may lead through calls that are not in LIST. */
static uint32_t innermost_within(const struct prof_history *history, const struct slowest *list,
                                 uint32_t place)
{
	AUTO_FREE bool *passed = prof_alloc(history->call_count, sizeof *passed);
	const struct prof_call *outer = &history->calls[list->at[place]], *call = outer;

	/* An estimate may make the inner call the longer, so one round is not enough. */
	for (const struct prof_call *before = NULL; call != before;) {
		before = call;
		for (uint32_t i = 0; i < history->call_count; i++) {
			if (passed[i] || !nearly_fills(&history->calls[i], call) ||
			    percent_of(history->calls[i].wall_ns, outer->wall_ns) < NEARLY_PERCENT)
				continue;
			passed[i] = true;
			call = &history->calls[i];
			for (uint32_t j = 0; j < list->count; j++)
				place = list->at[j] == i ? j : place;
		}
	}
	return place;
}

uint32_t slowest_standing_out(const struct profile *profile, const struct slowest *calls)
{
	for (uint32_t i = 0; i < calls->count; i++)
		if (is_unusual(profile, &profile->history.calls[calls->at[i]]))
			return innermost_within(&profile->history, calls, i);
	return calls->count ? innermost_within(&profile->history, calls, 0) : 0;
}

/* A long poll is a lull in the work, as a rule, and a long read often is. */
static const struct prof_event *wait_standing_out(const struct profile *p, const struct slowest *waits,
                                                  bool reads_too)
{
	for (uint32_t i = 0; i < waits->count; i++) {
		const struct prof_event *event = &p->history.events[waits->at[i]];
		enum sp_wait_kind kind = p->waits[event->wait].kind;

		if (kind != SP_WAIT_POLL && (reads_too || kind != SP_WAIT_READ) &&
		    !is_in_background(p, waits, i))
			return event;
	}
	return NULL;
}

struct stall slowest_stall(const struct profile *p, const struct slowest *calls, const struct slowest *waits)
{
	const struct prof_call *call =
	        calls->count ? &p->history.calls[calls->at[slowest_standing_out(p, calls)]] : NULL;
	const struct prof_event *wait = wait_standing_out(p, waits, !call || call->wall_ns < NOTABLE_NS);

	if (wait && (!call || wait->ns / 2 > call->wall_ns))
		return (struct stall){ wait_row_of(p, &p->waits[wait->wait]).function, wait->thread,
			               range_of_event(wait), true };
	if (!call)
		return (struct stall){ .function = PROF_NONE };
	return (struct stall){ call->function, call->thread, range_of_call(call),
		               call->blocked_ns > call->wall_ns / 2 };
}

static struct prof_range rounded_outwards(uint64_t since_ns, uint64_t until_ns)
{
	return (struct prof_range){ true, since_ns / NS_PER_MS * NS_PER_MS,
		                    u64_sum(until_ns / NS_PER_MS * NS_PER_MS, NS_PER_MS) };
}

struct prof_range range_of_call(const struct prof_call *call)
{
	uint64_t margin_ns = u64_min(call->error_ns, call->wall_ns) / 2;

	return rounded_outwards(u64_sub(call->start_ns, margin_ns),
	                        u64_sum(u64_sum(call->start_ns, call->wall_ns), margin_ns));
}

struct prof_range range_of_event(const struct prof_event *event)
{
	return rounded_outwards(event->start_ns, event->end_ns);
}
