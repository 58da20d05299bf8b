/* One process's long calls: those in its table, and those that had not ended when it was last seen. */
#include <math.h>
#include <stdlib.h>

#include "libprof/read/history/merge-history.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

/* A call in the recording's own references and times. */
struct found_call {
	sp_ref thread, function, caller;
	uint32_t tid;
	uint64_t start_ns, end_ns, error_ns, blocked_ns;
	bool open;
};

struct finder {
	struct merge *m;
	const struct recording *r;
	const struct recorded_event *events;
	uint32_t event_count;
	double *blocked_before;           /* by event, and one more: the blocked time of all earlier ones */
	double *wake_ups_before;          /* the same for the number of waits that ended */
	const struct prof_states *states; /* by the place of a thread's record */
	uint64_t interval_ns;             /* between two samples */
	/* These go by thread and function. */
	struct index_map counted;
	struct index_map waiting; /* the open wait that has it on its stack */
	struct index_map listed;  /* as an open call */
};

/* The place of the first event of THREAD that starts at NS or later, or of what would follow it. */
static uint32_t first_event_from(const struct finder *f, sp_ref thread, uint64_t ns)
{
	uint32_t low = 0, high = f->event_count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;
		const struct recorded_event *event = &f->events[middle];

		if (event->thread < thread || (event->thread == thread && event->start_ns < ns))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* A wait is measured until its thread runs again. What the thread's waits have beyond its blocked time was
 * spent without a core, and is taken evenly from each wake-up, as in waits_fit(). */
static uint64_t blocked_in_call(const struct finder *f, const struct found_call *call)
{
	const struct prof_states *states = &f->states[recording_ordinal(f->r, call->thread)];
	uint32_t first = first_event_from(f, call->thread, 0),
	         end = first_event_from(f, call->thread, UINT64_MAX);
	double excess = f->blocked_before[end] - f->blocked_before[first] - (double)states->blocked_ns;
	double all = f->wake_ups_before[end] - f->wake_ups_before[first];
	double own = f->wake_ups_before[first_event_from(f, call->thread, call->end_ns)] -
	             f->wake_ups_before[first_event_from(f, call->thread, call->start_ns)];
	uint64_t delay_ns = excess > 0 && all > 0 ? u64_round(excess * own / all) : 0;

	if (!states->known)
		return call->blocked_ns;
	return u64_min(call->blocked_ns - u64_min(delay_ns, call->blocked_ns / 2), states->blocked_ns);
}

static void add_call(struct finder *f, const struct found_call *call)
{
	struct merge *m = f->m;
	uint32_t thread = merge_thread(m, call->thread);
	uint64_t wall_ns = u64_sub(call->end_ns, call->start_ns);

	if (call->open)
		index_map_intern(&f->listed, call->thread, call->function, 0);
	if (thread == PROF_NONE || wall_ns < SP_LONG_CALL_NS || call->end_ns <= m->since_ns ||
	    call->start_ns >= m->until_ns)
		return;
	*PROF_APPEND(m->p->history.calls, m->p->history.call_count) = (struct prof_call){
		.function = merge_function(m, call->function),
		.caller = merge_function(m, call->caller),
		.thread = thread,
		.tid = call->tid,
		.start_ns = merge_history_time(m, call->start_ns),
		.wall_ns = wall_ns,
		.error_ns = call->error_ns,
		.blocked_ns = u64_min(blocked_in_call(f, call), wall_ns),
		.blocked_known = recording_header(f->r)->waits == SP_WAITS_ON,
		.open = call->open,
	};
}

static struct found_call call_at(const struct recording *r, sp_ref ref)
{
	const struct sp_calls *calls = recording_at(r, ref);
	const struct sp_site *site = recording_at(r, calls->site);

	return (struct found_call){
		.thread = calls->thread,
		.function = site->callee,
		.caller = site->record.flags & SP_SITE_ANY_CALLER ? 0 : site->via ?: site->caller,
		.tid = ((const struct sp_thread *)recording_at(r, calls->thread))->tid,
	};
}

/* An untimed call reaches beyond the stacks that it was seen in, by up to a sample's interval of CPU time at
 * each end. Beyond a sample half of that is likely; beyond a wait, next to nothing. */
static uint64_t unseen_part(const struct finder *f, bool at_sample, struct found_call *call)
{
	uint64_t likely_ns = at_sample ? f->interval_ns / 2 : 0;

	u64_add(&call->error_ns, u64_max(f->interval_ns - likely_ns, SP_LONG_WAIT_NS));
	return likely_ns;
}

static void add_entry(struct finder *f, const struct sp_long_call *entry)
{
	const struct recording *r = f->r;
	struct found_call call = call_at(r, entry->calls);
	const struct sp_thread *thread = recording_at(r, call.thread);
	uint32_t wait = index_map_find(&f->waiting, call.thread, call.function);

	call.caller = call.caller ?: entry->caller;
	call.start_ns = recording_time(r, entry->stamp);
	call.end_ns = u64_sum(call.start_ns, u64_round((double)entry->ticks * recording_ns_per_tick(r)));
	call.blocked_ns = u64_round((double)entry->blocked_ticks * recording_ns_per_tick(r));
	if (entry->flags & SP_CALL_SIGHTED) {
		uint64_t before_ns = unseen_part(f, entry->flags & SP_CALL_BEGINS_WITH_SAMPLE, &call);
		uint64_t after_ns = unseen_part(f, entry->flags & SP_CALL_ENDS_WITH_SAMPLE, &call);

		call.start_ns = u64_sub(call.start_ns, before_ns);
		u64_add(&call.end_ns, after_ns);
		/* The gaps are longer than that if the thread lost its core. */
		call.error_ns = u64_max(call.error_ns, u64_sub((uint64_t)entry->unseen_ms * NS_PER_MS,
		                                               u64_sum(before_ns, after_ns)));
	}
	if (entry->flags & SP_CALL_OPEN && entry->tid == call.tid && !thread->end_ns) {
		bool waits = index_map_find(&f->waiting, call.thread, 0) != PROF_NONE;

		call.open = waits ? wait != PROF_NONE : recording_header(r)->end != SP_END_EXIT;
	}
	if (call.open && wait != PROF_NONE) {
		call.end_ns = f->events[wait].end_ns;
		u64_add(&call.blocked_ns, u64_round(f->events[wait].ns));
	}
	call.tid = entry->tid;
	add_call(f, &call);
}

static void add_open_timed_call(struct finder *f, const struct sp_timed_calls *timed)
{
	struct found_call call = call_at(f->r, timed->calls);

	call.open = true;
	call.start_ns = recording_time(f->r, timed->open_since);
	call.end_ns = recording_thread_end(f->r, recording_at(f->r, call.thread));
	/* The start has the probes' cost added, so it may lie a little after that of its first wait. */
	call.blocked_ns = u64_round(
	        f->blocked_before[first_event_from(f, call.thread, UINT64_MAX)] -
	        f->blocked_before[first_event_from(f, call.thread, u64_sub(call.start_ns, SP_LONG_CALL_NS))]);
	add_call(f, &call);
}

static const struct sp_context *parent_of(const struct recording *r, const struct sp_context *context)
{
	return recording_find(r, context->parent, SP_CONTEXT);
}

/* Only the wait itself tells of an untimed call whose first wait never ended. */
static void add_calls_in_open_wait(struct finder *f, const struct recorded_event *wait)
{
	for (const struct sp_context *at = recording_at(f->r, wait->context); at; at = parent_of(f->r, at)) {
		struct found_call call = {
			.thread = wait->thread,
			.function = at->function,
			.caller = parent_of(f->r, at) ? parent_of(f->r, at)->function : 0,
			.tid = ((const struct sp_thread *)recording_at(f->r, wait->thread))->tid,
			.start_ns = wait->start_ns,
			.end_ns = wait->end_ns,
			.blocked_ns = u64_round(wait->ns),
			.open = true,
		};

		unseen_part(f, false, &call);
		if (index_map_find(&f->counted, call.thread, call.function) != PROF_NONE &&
		    index_map_find(&f->listed, call.thread, call.function) == PROF_NONE)
			add_call(f, &call);
	}
}

/* A late signal stands for several periods. */
static uint64_t sample_interval(const struct recording *r)
{
	uint64_t periods = 0, samples = 0;

	for (uint32_t i = 0; i < r->lists[SP_HOTSPOT].count; i++) {
		const struct sp_hotspot *hotspot = recording_item(r, SP_HOTSPOT, i);

		u64_add(&periods, hotspot->periods);
		u64_add(&samples, hotspot->samples);
	}
	return u64_max(recording_header(r)->sample_period_ns,
	               u64_share(recording_header(r)->sample_period_ns, periods, samples));
}

static void prepare(struct finder *f)
{
	const struct recording *r = f->r;

	for (uint32_t i = 0; i < f->event_count; i++) {
		const struct recorded_event *event = &f->events[i];

		f->blocked_before[i + 1] = f->blocked_before[i] + (event->wait ? event->ns : 0);
		f->wake_ups_before[i + 1] =
		        f->wake_ups_before[i] + (event->wait && !event->open ? event->count : 0);
		if (!event->open || index_map_intern(&f->waiting, event->thread, 0, i) != i)
			continue;
		for (const struct sp_context *at = recording_at(r, event->context); at; at = parent_of(r, at))
			index_map_intern(&f->waiting, event->thread, at->function, i);
	}
	for (uint32_t i = 0; f->waiting.count && i < r->lists[SP_CALLS].count; i++) {
		struct found_call call = call_at(r, r->lists[SP_CALLS].refs[i]);

		index_map_intern(&f->counted, call.thread, call.function, 0);
	}
}

void merge_long_calls(struct merge *m, const struct recorded_event *events, uint32_t event_count)
{
	const struct recording *r = m->whole;
	AUTO_FREE double *blocked_before = prof_alloc((size_t)event_count + 1, sizeof *blocked_before);
	AUTO_FREE double *wake_ups_before = prof_alloc((size_t)event_count + 1, sizeof *wake_ups_before);
	AUTO_FREE struct prof_states *states = merge_whole_states(r);
	struct finder f = { m,
		            r,
		            events,
		            event_count,
		            blocked_before,
		            wake_ups_before,
		            states,
		            .interval_ns = sample_interval(r) };
	struct table_reader table = recording_table(r, SP_LONG_CALLS);

	prepare(&f);
	m->p->history.call_floor_ns =
	        u64_max(m->p->history.call_floor_ns, u64_max(table_resolution_ns(&table), SP_LONG_CALL_NS));
	m->p->history.sighting_ns =
	        u64_max(m->p->history.sighting_ns, u64_product(u64_sum(f.interval_ns, SP_LONG_WAIT_NS), 2));
	for (const struct sp_long_call *entry; (entry = table_next(&table));)
		if (recording_find(r, entry->calls, SP_CALLS))
			add_entry(&f, entry);
	for (uint32_t i = 0; i < r->lists[SP_TIMED_CALLS].count; i++) {
		const struct sp_timed_calls *timed = recording_item(r, SP_TIMED_CALLS, i);

		if (timed->open_since)
			add_open_timed_call(&f, timed);
	}
	for (uint32_t i = 0; i < event_count; i++)
		if (index_map_find(&f.waiting, events[i].thread, 0) == i)
			add_calls_in_open_wait(&f, &events[i]);
	index_map_free(&f.counted);
	index_map_free(&f.waiting);
	index_map_free(&f.listed);
}
