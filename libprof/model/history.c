#include "libprof/model/history.h"

#include <stdlib.h>

#include "libprof/util/index-map.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

/* One process stays below these. A job of thousands is thinned as it is read. */
enum {
	EVENTS_MAX = 1 << 20,
	CALLS_MAX = 1 << 18,
	CALLS_OF_EACH_FUNCTION = 8,
};

uint32_t history_thin(struct prof_event *events, uint32_t count, uint64_t resolution_ns)
{
	uint64_t gathered_ns = resolution_ns / 2;
	uint32_t kept = 0;

	for (uint32_t i = 0; i < count; i++) {
		struct prof_event event = events[i];
		bool follows = kept && events[kept - 1].thread == event.thread;

		if (event.ns < resolution_ns && !event.open) {
			u64_add(&gathered_ns, event.ns);
			if (gathered_ns < resolution_ns)
				continue;
			gathered_ns -= resolution_ns;
			event.ns = resolution_ns;
			event.estimated = true;
			event.start_ns = u64_min(event.start_ns, u64_max(u64_sub(event.end_ns, resolution_ns),
			                                                 follows ? events[kept - 1].end_ns
			                                                         : events[0].start_ns));
		}
		events[kept++] = event;
	}
	return kept;
}

static int compare_calls(const void *left, const void *right)
{
	const struct prof_call *a = left, *b = right;

	return u64_compare(b->wall_ns, a->wall_ns) ?: u64_compare(a->start_ns, b->start_ns) ?: u64_compare(a->thread, b->thread) ?: u64_compare(a->function, b->function);
}

void history_sort_calls(struct prof_history *history)
{
	if (history->call_count)
		qsort(history->calls, history->call_count, sizeof *history->calls, compare_calls);
}

static void thin_calls(struct prof_history *history)
{
	AUTO_FREE uint32_t *ranks = prof_alloc(history->call_count, sizeof *ranks);
	struct index_map first_call = { 0 };
	uint32_t kept = 0;

	history_sort_calls(history);
	history->call_floor_ns = u64_max(history->call_floor_ns, history->calls[CALLS_MAX / 4].wall_ns);
	for (uint32_t i = 0; i < history->call_count && kept < CALLS_MAX / 2; i++) {
		uint32_t rank = ranks[index_map_intern(&first_call, history->calls[i].function, 0, i)]++;

		if (i < CALLS_MAX / 4 || rank < CALLS_OF_EACH_FUNCTION)
			history->calls[kept++] = history->calls[i];
	}
	history->call_count = kept;
	index_map_free(&first_call);
}

void history_limit(struct prof_history *history)
{
	if (history->call_count > CALLS_MAX)
		thin_calls(history);
	if (history->event_count <= EVENTS_MAX)
		return;
	/* Those that were added since the last time may be finer than the rest. */
	history->event_count = history_thin(history->events, history->event_count, history->resolution_ns);
	while (history->event_count > EVENTS_MAX / 2 && history->resolution_ns < UINT64_MAX / 2) {
		history->resolution_ns = 2 * history->resolution_ns + 1;
		history->event_count =
		        history_thin(history->events, history->event_count, history->resolution_ns);
	}
}
