#include "libprof/read/history/range.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "libprof/read/history/events.h"
#include "libprof/read/merge.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

struct wait_sums {
	double ns, count;
	bool estimated;
};

struct thread_sums {
	double cpu_ns;
	struct wait_sums waits, all_waits; /* in the range, and in its whole life */
};

struct cutter {
	const struct recording *whole;
	struct recording *part;
	uint64_t since_ns, until_ns;
	struct thread_sums *threads; /* these two by the place of their records */
	struct wait_sums *waits;
};

static void *copy_of(const void *items, size_t count, size_t size)
{
	return memcpy(prof_alloc(count, size), count ? items : "", count * size);
}

static void copy_recording(const struct recording *whole, struct recording *part)
{
	static const enum sp_type unknown[] = { SP_CALLS,     SP_TIMED_CALLS, SP_TALLY,
		                                SP_DURATIONS, SP_IO,          SP_TIMELINE };

	*part = *whole;
	part->bytes = copy_of(whole->bytes, whole->size, 1);
	part->ordinals = copy_of(whole->ordinals, whole->size / SP_ALIGN, sizeof *whole->ordinals);
	for (size_t i = 0; i < ARRAY_SIZE(unknown); i++)
		part->lists[unknown[i]].count = 0;
	for (struct record_list *list = part->lists; list < part->lists + RECORDING_TYPES; list++)
		list->refs = copy_of(list->refs, list->count, sizeof *list->refs);
}

static void *record_at(const struct cutter *c, sp_ref ref)
{
	return c->part->bytes + (size_t)ref * SP_ALIGN;
}

static void *record_item(const struct cutter *c, enum sp_type type, uint32_t i)
{
	return record_at(c, c->part->lists[type].refs[i]);
}

static uint64_t ticks_of(const struct cutter *c, double ns)
{
	return u64_round(ns / recording_ns_per_tick(c->whole));
}

static void clear_samples(struct cutter *c)
{
	for (uint32_t i = 0; i < c->part->lists[SP_CONTEXT].count; i++)
		((struct sp_context *)record_item(c, SP_CONTEXT, i))->periods = 0;
	for (uint32_t i = 0; i < c->part->lists[SP_HOTSPOT].count; i++) {
		struct sp_hotspot *hotspot = record_item(c, SP_HOTSPOT, i);

		hotspot->periods = hotspot->samples = 0;
	}
}

/* Records count whole periods. What rounding leaves over is carried on to the thread's next sample. */
static void add_sample(struct cutter *c, const struct recorded_event *event, double ns,
                       struct thread_sums *thread)
{
	double period_ns = (double)recording_header(c->whole)->sample_period_ns;
	uint64_t earlier = u64_round(thread->cpu_ns / period_ns);

	thread->cpu_ns += ns;

	uint64_t periods = u64_sub(u64_round(thread->cpu_ns / period_ns), earlier);

	u64_add(&((struct sp_context *)record_at(c, event->context))->periods, periods);
	for (size_t i = 0; periods && i < ARRAY_SIZE(event->hotspots); i++) {
		struct sp_hotspot *hotspot = record_at(c, event->hotspots[i]);

		if (event->hotspots[i]) {
			u64_add(&hotspot->periods, periods);
			hotspot->samples++;
		}
	}
}

static void add_wait(struct wait_sums *sums, const struct recorded_event *event, double share)
{
	sums->ns += event->ns * share;
	/* A wait of its own counts in each range that it reaches into. */
	sums->count += event->open ? 0 : event->count > 1 ? event->count * share : event->count;
	sums->estimated |= event->estimated;
}

static void add_events(struct cutter *c)
{
	uint32_t count;
	AUTO_FREE struct recorded_event *events = recording_events(c->whole, &count);

	FOR_EACH (const struct recorded_event, event, events, count) {
		struct thread_sums *thread = &c->threads[recording_ordinal(c->whole, event->thread)];
		double share = event_share(event, c->since_ns, c->until_ns);

		if (event->wait)
			add_wait(&thread->all_waits, event, 1);
		if (share <= 0)
			continue;
		if (!event->wait)
			add_sample(c, event, event->ns * share, thread);
		else
			add_wait(&thread->waits, event, share);
		if (event->wait && !event->open)
			add_wait(&c->waits[recording_ordinal(c->whole, event->wait)], event, share);
	}
}

static void cut_wait(struct cutter *c, uint32_t i)
{
	struct sp_wait *wait = record_item(c, SP_WAIT, i);
	const struct wait_sums *sums = &c->waits[i];
	uint64_t calls = sums->ns > 0 ? u64_max(u64_round(sums->count), 1) : 0, ticks = ticks_of(c, sums->ns);
	/* Every check found a sleep. Only where there is one for each call is the figure exact. */
	uint64_t checks = u64_sum(calls, calls && sums->estimated);

	wait->brief =
	        (struct sp_syscalls){ .slept_calls = wait->brief.slept_calls | wait->lengthy.slept_calls };
	wait->late_ticks = wait->slightly_late_ticks = 0;
	wait->lengthy = (struct sp_syscalls){ calls, ticks, checks, ticks, checks, ticks };
	if (recording_time(c->whole, wait->open_since) >= c->until_ns)
		wait->open_since = 0;
}

/* Samples and waits leave some of a life unexplained. That is divided as it is over the thread's whole life.
 */
static void cut_states(const struct cutter *c, struct sp_thread_states *record,
                       const struct prof_states *whole, const struct thread_sums *sums, double life_share)
{
	bool sampled = recording_header(c->whole)->sample_period_ns;
	double delays = fmax(sums->all_waits.ns - (double)whole->blocked_ns, 0);
	double running = sampled ? 0 : (double)whole->running_ns;
	double unseen = fmax((double)whole->blocked_ns - sums->all_waits.ns, 0);
	double preempted = fmax((double)whole->no_core_ns - delays, 0);
	double others = fmax(running + unseen + preempted, 1);
	double span = (double)(record->taken_ns - record->thread.start_ns);
	/* A shared record has gaps between the lives of its threads. */
	double life = record->thread.threads > 1
	                      ? fmin(span, sums->cpu_ns + sums->waits.ns + others * life_share)
	                      : span;
	double awake = fmax(life - sums->waits.ns, 0), rest = fmax(awake - sums->cpu_ns, 0);
	double delay = delays * fmin(sums->waits.count / fmax(sums->all_waits.count, 1), 1);

	record->life_ns = u64_round(life);
	record->cpu_ns = u64_round(awake - rest * (unseen + preempted) / others);
	record->no_core_ns = u64_round(fmin(delay, sums->waits.ns) + rest * preempted / others);
	record->sleeps = UINT64_MAX;
	record->later_wait_ticks = 0;
}

static void cut_thread(struct cutter *c, uint32_t i, const struct prof_states *states)
{
	struct sp_thread *thread = record_item(c, SP_THREAD, i);
	uint64_t start_ns = thread->start_ns, end_ns = recording_thread_end(c->whole, thread);
	uint64_t from = u64_max(start_ns, c->since_ns), to = u64_min(end_ns, c->until_ns);

	thread->threads = from < to ? (uint32_t)u64_max(thread->threads, 1) : 0;
	thread->start_ns = from - c->since_ns;
	thread->end_ns = thread->end_ns && end_ns < c->until_ns ? u64_sub(to, c->since_ns) : 0;
	thread->user_ns = thread->system_ns = 0;
	if (!thread->threads || !states->known || recording_header(c->whole)->waits != SP_WAITS_ON) {
		thread->record.size = sizeof *thread;
		return;
	}
	((struct sp_thread_states *)thread)->taken_ns = to - c->since_ns;
	cut_states(c, (struct sp_thread_states *)thread, states, &c->threads[i],
	           (double)(to - from) / (double)(end_ns - start_ns));
}

static void cut_by_events(struct cutter *c)
{
	const struct record_list *lists = c->whole->lists;
	AUTO_FREE struct prof_states *states = merge_whole_states(c->whole);
	AUTO_FREE struct thread_sums *threads = prof_alloc(lists[SP_THREAD].count, sizeof *threads);
	AUTO_FREE struct wait_sums *waits = prof_alloc(lists[SP_WAIT].count, sizeof *waits);

	c->threads = threads;
	c->waits = waits;
	clear_samples(c);
	add_events(c);
	for (uint32_t i = 0; i < lists[SP_WAIT].count; i++)
		cut_wait(c, i);
	for (uint32_t i = 0; i < lists[SP_THREAD].count; i++)
		cut_thread(c, i, &states[i]);
}

void recording_cut(const struct recording *whole, uint64_t since_ns, uint64_t until_ns,
                   struct recording *part)
{
	struct cutter c = { whole, part, since_ns, until_ns, NULL, NULL };

	copy_recording(whole, part);
	if (!since_ns && until_ns >= whole->seen_ns)
		return;
	cut_by_events(&c);

	struct sp_header *header = (struct sp_header *)part->bytes;

	u64_add(&header->start_unix_ns, since_ns);
	u64_add(&header->start_ticks, ticks_of(&c, (double)since_ns));
	header->user_ns = header->system_ns = 0;
	header->elapsed_ns = part->seen_ns = u64_sub(u64_min(until_ns, whole->seen_ns), since_ns);
}
