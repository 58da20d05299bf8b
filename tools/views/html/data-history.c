/* The page's data on when things happened. It is thinned so that a long run still makes a small page. */
#include <stdlib.h>
#include <string.h>

#include "libprof/derive/states.h"
#include "libprof/query/slowest.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"
#include "tools/views/html/rows.h"

enum {
	MOST_EVENTS = 60 * 1000,
	MOST_CALLS = 5000,
};

static void put_event(struct json *json, const struct prof_event *event)
{
	json_begin_array(json, NULL);
	put_index(json, event->context);
	put_number(json, event->start_ns);
	put_number(json, u64_sub(event->end_ns, event->start_ns));
	put_number(json, event->ns);
	if (event->wait != PROF_NONE) {
		put_index(json, event->wait);
		put_number(json, event->estimated);
		put_number(json, event->open);
	}
	json_end_array(json);
}

static int compare_waits(const void *left, const void *right)
{
	const struct prof_event *a = left, *b = right;

	return u64_compare(a->wait, b->wait) ?: u64_compare(a->start_ns, b->start_ns);
}

/* An event ends when its thread runs again, so it includes the time without a core after the wake-up. The
 * page sums events for a range, which must not come to more than the whole run has. */
static void fit_to_waits(const struct profile *p, struct prof_event *events, uint32_t count)
{
	AUTO_FREE struct fitted_wait *fitted = prof_alloc(count, sizeof *fitted);

	qsort(events, count, sizeof *events, compare_waits);
	for (uint32_t first = 0, end = 0; first < count && events[first].wait != PROF_NONE; first = end) {
		for (; end < count && events[end].wait == events[first].wait; end++)
			fitted[end] = (struct fitted_wait){ events[end].ns, !events[end].open, UINT64_MAX };
		waits_fit(fitted + first, end - first, p->waits[events[first].wait].blocked_ns);
		for (uint32_t i = first; i < end; i++)
			events[i].ns = fitted[i].ns;
	}
}

static void put_events(struct json *json, const struct profile *p)
{
	const struct prof_history *history = &p->history;
	AUTO_FREE struct prof_event *events = prof_alloc(history->event_count, sizeof *events);
	uint64_t resolution_ns = history->resolution_ns;
	uint32_t count = history->event_count;

	if (count)
		memcpy(events, history->events, count * sizeof *events);
	while (count > MOST_EVENTS && resolution_ns < p->elapsed_ns) {
		resolution_ns = 2 * resolution_ns + 1;
		count = history_thin(events, count, resolution_ns);
	}
	fit_to_waits(p, events, count);
	json_uint(json, "resolution", resolution_ns);
	json_begin_array(json, "events");
	for (uint32_t i = 0; i < count; i++)
		put_event(json, &events[i]);
	json_end_array(json);
}

static void put_call(struct json *json, const struct profile *p, const struct prof_call *call)
{
	struct prof_range range = range_of_call(call);

	json_begin_array(json, NULL);
	put_index(json, call->function);
	put_index(json, call->caller);
	put_index(json, call->thread);
	put_number(json, call->tid);
	put_number(json, call->start_ns);
	put_time(json, (struct prof_time){ call->wall_ns, call->error_ns, true, call->error_ns > 0 });
	put_time(json, usual_call(&p->functions[call->function]));
	json_uint_if(json, NULL, call->blocked_known, call->blocked_ns);
	json_bool(json, NULL, call->open);
	put_number(json, range.since_ns);
	put_number(json, range.until_ns);
	json_end_array(json);
}

/* Of every library: the page starts at the LIBRARY but can show the others. */
static void put_slowest(struct json *json, const struct report *report)
{
	struct profile all = *report->profile;
	struct selection selection = *report->selection;
	AUTO_FREE struct prof_library *libraries = prof_alloc(all.library_count, sizeof *libraries);

	for (uint32_t i = 0; i < all.library_count; i++)
		libraries[i].selected = true;
	all.libraries = libraries;
	selection.profile = &all;

	struct slowest calls = slowest_calls(&selection, MOST_CALLS, true);

	json_begin_array(json, "slowest");
	for (uint32_t i = 0; i < calls.count; i++)
		put_call(json, report->profile, &all.history.calls[calls.at[i]]);
	json_end_array(json);
	json_int(json, "standingOut", calls.count ? (int64_t)slowest_standing_out(&all, &calls) : -1);
	free(calls.at);
}

void put_history(struct json *json, const struct report *report)
{
	const struct prof_history *history = &report->profile->history;

	json_bool(json, "ranged", history->ranged);
	json_uint(json, "since", history->since_ns);
	json_begin_object(json, "history");
	put_text(json, "missing", history->missing);
	put_events(json, report->profile);
	json_end_object(json);
	put_slowest(json, report);
}
