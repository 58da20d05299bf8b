#include "libprof/read/history/events.h"

#include <math.h>
#include <stdlib.h>

#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

struct table_reader recording_table(const struct recording *r, enum sp_type type)
{
	struct table_reader table = {
		.r = r,
		.type = type,
		.entry_size = type == SP_EVENTS ? sizeof(struct sp_event) : sizeof(struct sp_long_call),
	};

	for (uint32_t i = 0; i < r->lists[type].count; i++) {
		const struct sp_record *record = recording_item(r, type, i);

		table.level = (unsigned)u64_max(table.level, u64_min(record->flags, SP_LEVEL_MASK));
	}
	return table;
}

const void *table_next(struct table_reader *table)
{
	for (; table->record < table->r->lists[table->type].count; table->record++, table->entry = 0) {
		const struct sp_record *record = recording_item(table->r, table->type, table->record);

		while (table->entry < (record->size - sizeof *record) / table->entry_size) {
			const uint64_t *stamp = (const void *)((const char *)(record + 1) +
			                                       table->entry++ * table->entry_size);

			if (*stamp && (*stamp & SP_LEVEL_MASK) >= table->level)
				return stamp;
		}
	}
	return NULL;
}

uint64_t table_resolution_ns(const struct table_reader *table)
{
	return table->level ? u64_round(ldexp(recording_ns_per_tick(table->r), (int)table->level)) : 0;
}

/* Each of these sets the event's `ns` to its own length, and returns the part of that which counts. */

static double read_sample(const struct recording *r, const struct sp_event *entry,
                          struct recorded_event *event)
{
	event->context = entry->what;
	event->ns = (double)entry->periods * (double)recording_header(r)->sample_period_ns;
	for (size_t i = 0; i < ARRAY_SIZE(event->hotspots); i++)
		event->hotspots[i] =
		        recording_find(r, entry->hotspots[i], SP_HOTSPOT) ? entry->hotspots[i] : 0;
	return 1;
}

static double read_syscall(const struct recording *r, const struct sp_event *entry,
                           struct recorded_event *event)
{
	const struct sp_wait *wait = recording_at(r, entry->what);

	event->wait = entry->what;
	event->context = wait->context;
	event->ns = (double)entry->ticks * recording_ns_per_tick(r);
	if (entry->slept_share <= SP_SHARE_WHOLE)
		return (double)entry->slept_share / SP_SHARE_WHOLE;

	bool lengthy = event->ns >= SP_LONG_WAIT_NS;
	const struct sp_syscalls *like = lengthy ? &wait->lengthy : &wait->brief;

	event->estimated = true;
	if (!like->checked_calls)
		return recording_wait_usually_sleeps(wait, lengthy);
	event->count = fmin((double)like->slept_calls / (double)like->checked_calls, 1);
	return fmin((double)like->slept_ticks / fmax((double)like->checked_ticks, 1), 1);
}

static bool read_event(const struct recording *r, const struct sp_event *entry, double resolution_ns,
                       struct recorded_event *event)
{
	double share = 0;

	*event = (struct recorded_event){ .end_ns = recording_time(r, entry->stamp), .count = 1 };
	if (recording_find(r, entry->what, SP_CONTEXT))
		share = read_sample(r, entry, event);
	else if (recording_find(r, entry->what, SP_WAIT))
		share = read_syscall(r, entry, event);
	if (share <= 0 || event->ns <= 0)
		return false;
	if (event->ns < resolution_ns) {
		event->estimated = true;
		event->count *= resolution_ns / event->ns;
		event->ns = resolution_ns;
	}
	event->start_ns = u64_sub(event->end_ns, u64_round(event->ns));
	event->ns *= share;
	return true;
}

static bool read_open_wait(const struct recording *r, sp_ref ref, const sp_ref *threads,
                           struct recorded_event *event)
{
	const struct sp_wait *wait = recording_at(r, ref);
	uint64_t start_ns = recording_time(r, wait->open_since);
	uint64_t end_ns =
	        recording_thread_end(r, recording_at(r, threads[recording_ordinal(r, wait->context)]));

	*event = (struct recorded_event){
		.context = wait->context,
		.wait = ref,
		.open = true,
		.start_ns = start_ns,
		.end_ns = u64_max(start_ns, end_ns),
		.ns = (double)u64_sub(end_ns, start_ns),
		.count = 1,
	};
	return wait->open_since;
}

static int compare_ends(const void *left, const void *right)
{
	const struct recorded_event *a = left, *b = right;

	return u64_compare(a->thread, b->thread) ?: u64_compare(a->end_ns, b->end_ns) ?: u64_compare(a->context, b->context);
}

static int compare_starts(const void *left, const void *right)
{
	const struct recorded_event *a = left, *b = right;

	return u64_compare(a->thread, b->thread) ?: u64_compare(a->start_ns, b->start_ns) ?: compare_ends(a, b);
}

/* Only a wait of its own has a true start. Any other event gives way to the one before it. */
static void settle_starts(const struct recording *r, struct recorded_event *events, uint32_t count,
                          uint64_t resolution_ns)
{
	qsort(events, count, sizeof *events, compare_ends);
	for (uint32_t i = 0; i < count; i++) {
		struct recorded_event *event = &events[i];
		uint64_t free_ns =
		        i && event[-1].thread == event->thread
		                ? event[-1].end_ns
		                : ((const struct sp_thread *)recording_at(r, event->thread))->start_ns;

		if (!event->wait || (!event->open && event->end_ns - event->start_ns <= resolution_ns))
			event->start_ns = u64_min(u64_max(event->start_ns, free_ns), event->end_ns);
	}
	qsort(events, count, sizeof *events, compare_starts);
}

struct recorded_event *recording_events(const struct recording *r, uint32_t *count)
{
	struct table_reader table = recording_table(r, SP_EVENTS);
	uint64_t resolution_ns = table_resolution_ns(&table);
	AUTO_FREE sp_ref *threads = recording_threads_of_contexts(r);
	struct recorded_event *events = prof_grow(NULL, 0, sizeof *events);

	*count = 0;
	for (const struct sp_event *entry; (entry = table_next(&table));)
		if (read_event(r, entry, (double)resolution_ns, &events[*count]))
			events = prof_grow(events, ++*count, sizeof *events);
	for (uint32_t i = 0; i < r->lists[SP_WAIT].count; i++)
		if (read_open_wait(r, r->lists[SP_WAIT].refs[i], threads, &events[*count]))
			events = prof_grow(events, ++*count, sizeof *events);
	for (uint32_t i = 0; i < *count; i++)
		events[i].thread = threads[recording_ordinal(r, events[i].context)];
	settle_starts(r, events, *count, resolution_ns);
	return events;
}

double event_share(const struct recorded_event *event, uint64_t since_ns, uint64_t until_ns)
{
	if (event->start_ns == event->end_ns)
		return since_ns <= event->start_ns && event->start_ns < until_ns;
	return (double)u64_sub(u64_min(event->end_ns, until_ns), u64_max(event->start_ns, since_ns)) /
	       (double)(event->end_ns - event->start_ns);
}
