/* One process's events, and its timeline if it was cut to a range. */
#include <stdlib.h>

#include "libprof/model/timeline.h"
#include "libprof/read/history/merge-history.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

uint64_t merge_history_time(const struct merge *m, uint64_t ns)
{
	uint64_t unix_ns = u64_sum(recording_header(m->whole)->start_unix_ns, ns);

	return u64_sub(u64_sum(unix_ns, u64_sum(m->offset_ns, m->p->history.since_ns)), m->origin_unix_ns);
}

static uint32_t wait_of(const struct merge *m, const struct recorded_event *event, uint32_t context)
{
	unsigned kind = ((const struct sp_record *)recording_at(m->whole, event->wait))->flags;

	return index_map_find(&m->p->store->waits, context, (uint32_t)u64_min(kind, SP_WAIT_OTHER));
}

static void add_event(struct merge *m, const struct recorded_event *recorded)
{
	struct profile *p = m->p;
	double share = event_share(recorded, m->since_ns, m->until_ns);
	struct prof_event event = {
		.thread = merge_thread(m, recorded->thread),
		.context = m->contexts[recording_ordinal(m->whole, recorded->context)],
		.wait = PROF_NONE,
		.open = recorded->open,
		.estimated = recorded->estimated,
		.start_ns = merge_history_time(m, u64_max(recorded->start_ns, m->since_ns)),
		.end_ns = merge_history_time(m, u64_min(recorded->end_ns, m->until_ns)),
		.ns = u64_round(recorded->ns * share),
	};

	if (share <= 0 || event.thread == PROF_NONE || event.context == PROF_NONE)
		return;
	if (recorded->wait && (event.wait = wait_of(m, recorded, event.context)) == PROF_NONE)
		return;
	if (m->options->events)
		*PROF_APPEND(p->history.events, p->history.event_count) = event;
	if (m->now != m->whole && !recorded->wait)
		timeline_add(p, p->split ? event.thread : PROF_NONE,
		             p->functions[p->contexts[event.context].function].library,
		             u64_sub(event.start_ns, p->history.since_ns),
		             u64_sub(event.end_ns, p->history.since_ns), event.ns);
}

void merge_history(struct merge *m)
{
	struct prof_history *history = &m->p->history;
	struct table_reader table = recording_table(m->whole, SP_EVENTS);
	uint32_t count;

	if (!recording_has_history(m->whole))
		history->missing = "an older soprof recorded this profile; record again";
	history->resolution_ns = u64_max(history->resolution_ns, table_resolution_ns(&table));
	if (!m->options->events && !m->options->calls && m->now == m->whole)
		return;

	AUTO_FREE struct recorded_event *events = recording_events(m->whole, &count);

	for (uint32_t i = 0; i < count; i++)
		add_event(m, &events[i]);
	if (m->options->calls)
		merge_long_calls(m, events, count);
	history_limit(history);
}
