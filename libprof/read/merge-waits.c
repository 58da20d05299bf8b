/* One process's waits and files, and how its threads' lives divide. */
#include <stdlib.h>

#include "libprof/derive/idle.h"
#include "libprof/derive/states.h"
#include "libprof/read/merge.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

static struct sp_syscalls syscalls_since(struct sp_syscalls now, const struct sp_syscalls *before)
{
	struct sp_syscalls since = {
		u64_sub(now.calls, before->calls),
		u64_sub(now.ticks, before->ticks),
		u64_sub(now.checked_calls, before->checked_calls),
		u64_sub(now.checked_ticks, before->checked_ticks),
		u64_sub(now.slept_calls, before->slept_calls),
		u64_sub(now.slept_ticks, before->slept_ticks),
	};

	/* With no new check, the earlier ones stand for these calls too. */
	now.calls = since.calls;
	now.ticks = since.ticks;
	return since.checked_calls ? since : now;
}

/* The calls that the kernel was asked about stand for the others. With none, they are taken to have slept if
 * they USUALLY_SLEEP. */
static void add_syscalls(struct prof_wait *wait, struct sp_syscalls s, bool usually_sleep, double ns_per_tick)
{
	uint64_t count = usually_sleep ? s.calls : 0, ticks = usually_sleep ? s.ticks : 0;

	if (s.checked_calls) {
		count = u64_min(u64_share(s.calls, s.slept_calls, s.checked_calls), s.calls);
		ticks = u64_min(u64_share(s.ticks, s.slept_ticks, s.checked_ticks), s.ticks);
	}
	if (!count)
		return;
	u64_add(&wait->count, count);
	u64_add(&wait->blocked_ns, u64_round((double)ticks * ns_per_tick));
	wait->estimated |= s.checked_calls != s.calls;
}

/* Once their lateness is known, what is left of sleeps needs no check. */
static struct sp_syscalls syscalls_of(const struct sp_wait *wait, struct sp_syscalls s)
{
	return wait->late_ticks ? (struct sp_syscalls){ s.calls, s.ticks, s.calls, s.ticks, s.calls, s.ticks }
	                        : s;
}

static uint64_t open_ns(const struct recording *r, const struct sp_wait *wait, sp_ref thread)
{
	return wait->open_since ? u64_sub(recording_thread_end(r, recording_at(r, thread)),
	                                  recording_time(r, wait->open_since))
	                        : 0;
}

/* The waits at REF in R that came after the recording EARLIER, which may be NULL. */
static struct prof_wait read_wait(const struct recording *r, const struct recording *earlier, sp_ref ref,
                                  sp_ref thread)
{
	static const struct sp_wait unborn;
	const struct sp_wait *now = recording_at(r, ref);
	const struct sp_wait *before =
	        recording_find(earlier, thread, SP_THREAD) ? recording_find(earlier, ref, SP_WAIT) : NULL;
	struct prof_wait wait = { .kind = now->record.flags < SP_WAIT_KINDS ? now->record.flags
		                                                            : SP_WAIT_OTHER,
		                  .threads = 1 };
	bool usually_sleep = recording_wait_usually_sleeps(now, true);

	add_syscalls(&wait, syscalls_of(now, syscalls_since(now->brief, &(before ?: &unborn)->brief)),
	             recording_wait_usually_sleeps(now, false), recording_ns_per_tick(r));
	add_syscalls(&wait, syscalls_of(now, syscalls_since(now->lengthy, &(before ?: &unborn)->lengthy)),
	             usually_sleep, recording_ns_per_tick(r));
	if (now->open_since &&
	    (usually_sleep || !recording_end_is_known(r) || open_ns(r, now, thread) >= SP_LONG_WAIT_NS)) {
		wait.open = 1;
		wait.at_least = !recording_end_is_known(r);
		u64_add(&wait.count, 1);
		u64_add(&wait.blocked_ns, open_ns(r, now, thread));
	}
	if (before)
		wait.blocked_ns = u64_sub(wait.blocked_ns, open_ns(earlier, before, thread));
	return wait;
}

static void take_out_lateness(struct thread_wait *w, const struct recording *r,
                              const struct recording *earlier, sp_ref ref)
{
	static const struct sp_wait unborn;
	const struct sp_wait *now = recording_at(r, ref),
	                     *before = recording_find(earlier, ref, SP_WAIT) ?: &unborn;
	double late = (double)u64_sub(now->late_ticks, before->late_ticks);
	double slightly_late = (double)u64_sub(now->slightly_late_ticks, before->slightly_late_ticks);

	w->late_ns = u64_min(u64_round(late * recording_ns_per_tick(r)), w->wait.blocked_ns);
	w->wait.blocked_ns -= w->late_ns;
	w->most_delay_ns =
	        late + slightly_late > 0 ? u64_round(slightly_late * recording_ns_per_tick(r)) : UINT64_MAX;
}

static int compare_waits(const void *left, const void *right)
{
	const struct thread_wait *a = left, *b = right;

	return u64_compare(a->thread, b->thread) ?: u64_compare(a->node, b->node) ?: u64_compare(a->wait.kind, b->wait.kind);
}

/* Returns them in the order of their threads, to free(). */
static struct thread_wait *read_waits(const struct recording *r, const struct recording *earlier,
                                      uint32_t *count)
{
	const struct record_list *list = &r->lists[SP_WAIT];
	AUTO_FREE sp_ref *threads = recording_threads_of_contexts(r);
	struct thread_wait *waits = prof_alloc(list->count, sizeof *waits);

	*count = 0;
	for (uint32_t i = 0; i < list->count; i++) {
		uint32_t node = recording_ordinal(
		        r, ((const struct sp_wait *)recording_item(r, SP_WAIT, i))->context);
		struct prof_wait wait = read_wait(r, earlier, list->refs[i], threads[node]);

		if (!wait.count)
			continue;
		waits[*count] =
		        (struct thread_wait){ recording_ordinal(r, threads[node]), node, .wait = wait };
		take_out_lateness(&waits[(*count)++], r, earlier, list->refs[i]);
	}
	qsort(waits, *count, sizeof *waits, compare_waits);
	return waits;
}

/* By the place of a thread: how long its calls in progress have lasted since the kernel's figures. */
static uint64_t *later_open_times(const struct recording *r)
{
	AUTO_FREE sp_ref *threads = recording_threads_of_contexts(r);
	uint64_t *ns = prof_alloc(r->lists[SP_THREAD].count, sizeof *ns);

	for (uint32_t i = 0; i < r->lists[SP_WAIT].count; i++) {
		const struct sp_wait *wait = recording_item(r, SP_WAIT, i);
		sp_ref ref = threads[recording_ordinal(r, wait->context)];
		const struct sp_thread_states *taken = recording_at(r, ref);

		if (taken->thread.record.size >= sizeof *taken)
			u64_add(&ns[recording_ordinal(r, ref)],
			        u64_min(open_ns(r, wait, ref),
			                u64_sub(recording_thread_end(r, &taken->thread), taken->taken_ns)));
	}
	return ns;
}

struct prof_states *merge_whole_states(const struct recording *r)
{
	const struct sp_header *h = recording_header(r);
	struct prof_states *states = prof_alloc(r->lists[SP_THREAD].count, sizeof *states);
	uint32_t count, next = 0;
	AUTO_FREE struct thread_wait *waits = read_waits(r, NULL, &count);
	AUTO_FREE uint64_t *later_open_ns = later_open_times(r);

	for (uint32_t i = 0; i < r->lists[SP_THREAD].count; i++) {
		const struct sp_thread *thread = recording_item(r, SP_THREAD, i);
		struct thread_facts facts = {
			.record = (const struct sp_thread_states *)thread,
			.end_ns = recording_thread_end(r, thread),
			.sampled = h->sample_period_ns,
			.waits_watched = h->waits == SP_WAITS_ON,
			.later_open_ns = later_open_ns[i],
		};

		for (; next < count && waits[next].thread == i; next++) {
			u64_add(&facts.waited_ns, waits[next].wait.blocked_ns);
			u64_add(&facts.waits, waits[next].wait.count);
		}
		if (thread->record.size < sizeof *facts.record)
			continue;
		facts.later_ended_ns =
		        u64_round((double)facts.record->later_wait_ticks * recording_ns_per_tick(r));
		states[i] = states_of_thread(&facts);
	}
	return states;
}

/* The same for the span that is reported. */
static struct prof_states *states_in_span(const struct merge *m)
{
	const struct record_list *list = &m->now->lists[SP_THREAD];
	struct prof_states *states = merge_whole_states(m->now);
	AUTO_FREE struct prof_states *before = m->before ? merge_whole_states(m->before) : NULL;

	for (uint32_t i = 0; before && i < list->count; i++)
		if (states[i].known && recording_find(m->before, list->refs[i], SP_THREAD))
			states[i] =
			        states_since(states[i], before[recording_ordinal(m->before, list->refs[i])]);
	return states;
}

/* Puts COUNT WAITS of one thread on their nodes. Returns the time that went to waiting for a core after them.
 */
static uint64_t place_waits(struct merge *m, struct thread_wait *waits, uint32_t count,
                            struct prof_states *states)
{
	AUTO_FREE struct fitted_wait *fitted = prof_alloc(count, sizeof *fitted);
	uint64_t delay_ns = 0, waited_ns = 0;

	for (uint32_t i = 0; i < count; i++) {
		const struct prof_wait *wait = &waits[i].wait;

		u64_add(&waited_ns, wait->blocked_ns);
		fitted[i] = (struct fitted_wait){ wait->blocked_ns, wait->count - wait->open,
			                          waits[i].most_delay_ns };
	}
	states_limit_blocked(states, waited_ns);
	waits_fit(fitted, count, states->blocked_ns);
	states->unseen_ns = states->blocked_ns;
	for (uint32_t i = 0; i < count; i++) {
		struct prof_context *node = &m->nodes[waits[i].node];
		uint64_t ns = fitted[i].ns;
		uint64_t delay = u64_min(u64_sum(waits[i].wait.blocked_ns - ns, waits[i].late_ns),
		                         states->no_core_ns - delay_ns);

		waits[i].wait.blocked_ns = ns;
		states->unseen_ns = u64_sub(states->unseen_ns, ns);
		delay_ns += delay;
		if (node->thread != PROF_NONE) {
			u64_add(&node->blocked_self_ns, ns);
			u64_add(&node->no_core_self_ns, delay);
		}
	}
	return delay_ns;
}

/* PREEMPTED_NS is by the place of a thread in its process. */
static void share_out_preemption(struct merge *m, const uint64_t *preempted_ns)
{
	const struct prof_process *process = m->process;
	uint32_t count = m->now->lists[SP_CONTEXT].count;
	AUTO_FREE uint64_t *sampled_ns = prof_alloc(process->thread_count, sizeof *sampled_ns);

	FOR_EACH (const struct prof_context, node, m->nodes, count)
		if (node->thread != PROF_NONE)
			u64_add(&sampled_ns[node->thread - process->first_thread], node->self_ns);
	FOR_EACH (struct prof_context, node, m->nodes, count) {
		if (node->thread == PROF_NONE)
			continue;

		uint32_t place = node->thread - process->first_thread;
		uint64_t cpu_ns = u64_max(sampled_ns[place], m->p->threads[node->thread].states.running_ns);

		u64_add(&node->no_core_self_ns, u64_share(preempted_ns[place], node->self_ns, cpu_ns));
	}
}

static bool is_main_thread(const struct recording *r, uint32_t place)
{
	return ((const struct sp_thread *)recording_item(r, SP_THREAD, place))->tid ==
	       recording_header(r)->pid;
}

/* A stall fills the range that is cut around it, and would look idle there: so the whole run decides. */
static struct thread_wait *waits_to_judge(const struct merge *m)
{
	struct thread_wait *judged = prof_alloc(m->wait_count, sizeof *judged);
	uint32_t count = 0;
	AUTO_FREE struct thread_wait *whole = m->whole != m->now ? read_waits(m->whole, NULL, &count) : NULL;

	for (uint32_t i = 0; i < m->wait_count; i++) {
		const struct thread_wait *found =
		        whole ? bsearch(&m->waits[i], whole, count, sizeof *whole, compare_waits) : NULL;

		judged[i] = found ? *found : m->waits[i];
	}
	return judged;
}

static void find_idle_waits(struct merge *m, const struct prof_states *states)
{
	AUTO_FREE struct thread_wait *judged = waits_to_judge(m);
	AUTO_FREE enum wait_cause *causes = prof_alloc(m->wait_count, sizeof *causes);
	uint64_t threads = 0, main_waited_ns = 0, main_life_ns = 0;

	for (uint32_t i = 0; i < m->now->lists[SP_THREAD].count; i++)
		threads += ((const struct sp_thread *)recording_item(m->whole, SP_THREAD, i))->threads;
	for (uint32_t i = 0; i < m->wait_count; i++) {
		struct thread_wait *w = &m->waits[i];

		causes[i] = wait_cause_of(m->p, m->nodes, w->node, &judged[i].wait, threads);
		w->wait.on_mutex = causes[i] == CAUSE_MUTEX;
		if (is_main_thread(m->now, w->thread)) {
			u64_add(&main_waited_ns, judged[i].wait.blocked_ns);
			main_life_ns = states[w->thread].life_ns;
		}
	}
	for (uint32_t i = 0; i < m->wait_count; i++) {
		struct thread_wait *w = &m->waits[i];
		bool idle = causes[i] == CAUSE_JOIN ||
		            (!is_main_thread(m->now, w->thread) &&
		             wait_is_idle(causes[i], judged[i].wait.blocked_ns, states[w->thread].life_ns,
		                          main_waited_ns > main_life_ns / 2));

		w->wait.idle_ns = idle ? w->wait.blocked_ns : 0;
		if (m->threads[w->thread] != PROF_NONE)
			u64_add(&m->p->threads[m->threads[w->thread]].states.idle_ns, w->wait.idle_ns);
	}
}

void merge_read_waits(struct merge *m)
{
	AUTO_FREE struct prof_states *states = states_in_span(m);
	AUTO_FREE uint64_t *preempted_ns = prof_alloc(m->process->thread_count, sizeof *preempted_ns);

	m->waits = read_waits(m->now, m->before, &m->wait_count);
	for (uint32_t i = 0, first = 0, end = 0; i < m->now->lists[SP_THREAD].count; i++, first = end) {
		while (end < m->wait_count && m->waits[end].thread == i)
			end++;

		uint64_t delay_ns = place_waits(m, m->waits + first, end - first, &states[i]);

		if (m->threads[i] == PROF_NONE)
			continue;
		m->p->threads[m->threads[i]].states = states[i];
		preempted_ns[m->threads[i] - m->process->first_thread] = states[i].no_core_ns - delay_ns;
	}
	share_out_preemption(m, preempted_ns);

	AUTO_FREE struct prof_states *whole = m->whole != m->now ? merge_whole_states(m->whole) : NULL;

	find_idle_waits(m, whole ? whole : states);
}

void merge_waits(struct merge *m)
{
	struct index_map seen = { 0 };

	for (uint32_t i = 0; i < m->wait_count; i++) {
		const struct thread_wait *w = &m->waits[i];

		if (m->contexts[w->node] == PROF_NONE)
			continue;

		uint32_t index = prof_add_wait(m->p, m->contexts[w->node], w->wait.kind);
		struct prof_wait part = w->wait;

		part.threads = index_map_intern(&seen, index, w->thread, i) == i;
		prof_wait_add(&m->p->waits[index], &part);
	}
	index_map_free(&seen);
}

void merge_io(struct merge *m)
{
	static const struct sp_io unborn;
	const struct record_list *list = &m->now->lists[SP_IO];

	for (uint32_t i = 0; i < list->count; i++) {
		const struct sp_io *now = recording_at(m->now, list->refs[i]);
		const struct sp_io *before = recording_find(m->before, list->refs[i], SP_IO) ?: &unborn;
		const struct sp_file *file = recording_at(m->now, now->file);
		uint64_t reads = u64_sub(now->reads, before->reads),
		         writes = u64_sub(now->writes, before->writes);
		uint32_t thread = merge_thread(m, now->thread);

		if (thread == PROF_NONE || !(reads || writes))
			continue;

		uint32_t index =
		        prof_add_io(m->p, file->name,
		                    file->record.flags <= SP_FILE_POOL ? file->record.flags : SP_FILE_OTHER,
		                    merge_function(m, now->function));
		struct prof_io *io = &m->p->ios[index];
		uint64_t ns =
		        u64_round((double)u64_sub(now->ticks, before->ticks) * recording_ns_per_tick(m->now));

		u64_add(&io->reads, reads);
		u64_add(&io->writes, writes);
		u64_add(&io->bytes_read, u64_sub(now->bytes_read, before->bytes_read));
		u64_add(&io->bytes_written, u64_sub(now->bytes_written, before->bytes_written));
		/* A call that began before a window is added whole when it ends. */
		u64_add(&io->wall_ns, u64_min(ns, m->p->threads[thread].states.life_ns));
	}
}
