#include "libprof/read/merge.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libprof/model/ranks.h"
#include "libprof/model/reasons.h"
#include "libprof/read/history/merge-history.h"
#include "libprof/util/hex.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

uint32_t merge_function(const struct merge *m, sp_ref ref)
{
	return recording_find(m->now, ref, SP_FUNCTION) ? m->functions[recording_ordinal(m->now, ref)]
	                                                : PROF_NONE;
}

uint32_t merge_thread(const struct merge *m, sp_ref ref)
{
	return recording_find(m->now, ref, SP_THREAD) ? m->threads[recording_ordinal(m->now, ref)]
	                                              : PROF_NONE;
}

uint64_t merge_time(const struct merge *m, uint64_t ns)
{
	uint64_t unix_ns = u64_sum(recording_header(m->now)->start_unix_ns, ns);

	return u64_sum(u64_sub(unix_ns, m->origin_unix_ns), m->offset_ns);
}

uint64_t merge_life(const struct merge *m, const struct prof_thread *thread)
{
	if (thread->states.known)
		return thread->states.life_ns;
	return thread->threads > 1 ? u64_product(m->process->elapsed_ns, thread->threads)
	                           : thread->end_ns - thread->start_ns;
}

static bool passes(struct prof_numbers filter, long number)
{
	for (size_t i = 0; i < filter.count; i++)
		if (filter.at[i] == number)
			return true;
	return filter.count == 0;
}

bool merge_wants(const struct prof_options *options, const struct sp_header *header)
{
	return passes(options->pids, (long)header->pid) && passes(options->ranks, header->rank);
}

static bool wants_thread(const struct prof_options *options, uint32_t tid, const char *name)
{
	char number[16];

	snprintf(number, sizeof number, "%u", tid);
	for (size_t i = 0; i < options->threads.count; i++) {
		const char *pattern = options->threads.at[i];

		if (strcmp(pattern, number) == 0 || strcmp(pattern, name) == 0 ||
		    fnmatch(pattern, name, 0) == 0)
			return true;
	}
	return options->threads.count == 0;
}

static uint32_t add_thread(struct merge *m, sp_ref ref)
{
	static const struct sp_thread unborn;
	struct profile *p = m->p;
	const struct sp_thread *now = recording_at(m->now, ref);
	const struct sp_thread *before = recording_find(m->before, ref, SP_THREAD);
	const char *name = pool_intern(&p->store->pool, now->name, strnlen(now->name, sizeof now->name));

	if (m->now != m->whole && !now->threads)
		return PROF_NONE;
	if (!wants_thread(m->options, now->tid, name)) {
		p->store->filtered_out++;
		return PROF_NONE;
	}
	if (!before)
		before = &unborn;
	else if (before->end_ns && before->threads == now->threads)
		return PROF_NONE;
	*PROF_APPEND(p->threads, p->thread_count) = (struct prof_thread){
		.process = p->process_count,
		.tid = now->tid,
		.threads = now->threads ? now->threads : 1,
		.name = name,
		.start_ns = merge_time(m, now->start_ns),
		.end_ns = merge_time(m, recording_thread_end(m->now, now)),
		.user_ns = u64_sub(now->user_ns, before->user_ns),
		.system_ns = u64_sub(now->system_ns, before->system_ns),
		.hottest = PROF_NONE,
	};
	return p->thread_count - 1;
}

static void add_process(struct merge *m, uint32_t first_thread)
{
	static const struct sp_header unborn;
	struct profile *p = m->p;
	const struct sp_header *h = recording_header(m->now);
	const struct sp_header *before = m->before ? recording_header(m->before) : &unborn;
	char ending[64];

	recording_ending(m->now, ending, sizeof ending);
	m->process = PROF_APPEND(p->processes, p->process_count);
	*m->process = (struct prof_process){
		.path = prof_intern(p, m->path),
		.command = prof_intern(p, recording_text(m->now, SP_TEXT_COMMAND)),
		.host = prof_intern(p, recording_text(m->now, SP_TEXT_HOST)),
		.job = prof_intern(p, recording_text(m->now, SP_TEXT_JOB)),
		.pid = h->pid,
		.parent_pid = h->parent_pid,
		.rank = h->rank,
		.forked = h->forked,
		.running = m->now->running,
		.end = h->end <= SP_END_SIGNAL ? h->end : SP_END_UNKNOWN,
		.end_code = h->end_code,
		.ending = prof_intern(p, ending),
		.start_ns = merge_time(m, 0),
		.elapsed_ns = merge_time(m, m->now->seen_ns) - merge_time(m, 0),
		.user_ns = u64_sub(h->user_ns, before->user_ns),
		.system_ns = u64_sub(h->system_ns, before->system_ns),
		.first_thread = first_thread,
		.thread_count = p->thread_count - first_thread,
		.end_is_known = recording_end_is_known(m->now),
	};
}

static const char *no_waits_reason(const struct sp_header *h)
{
	if (h->waits == SP_WAITS_UNAVAILABLE)
		return "the C library's system calls could not be probed on that system";
	if (h->waits == SP_WAITS_GIVEN_UP)
		return "the program entered a sandbox or changed the C library, and from then on they could "
		       "not be "
		       "watched";
	if (h->version == 1)
		return "an older soprof recorded this profile; record again";
	return "they were not watched; record again with SOPROF_WAITS=on";
}

static void add_settings(struct merge *m)
{
	struct profile *p = m->p;
	const struct sp_header *h = recording_header(m->now);

	if (!(p->sources & PROF_SOURCE_SOPROF)) {
		p->libs_setting = prof_intern(p, recording_text(m->now, SP_TEXT_LIBS));
		p->functions_setting = prof_intern(p, recording_text(m->now, SP_TEXT_FUNCTIONS));
		p->machine = h->machine;
		p->scope = h->scope;
	}
	p->sources |= PROF_SOURCE_SOPROF;
	p->has_stacks = true;
	p->scope = h->scope < p->scope ? h->scope : p->scope;
	p->timing = h->timing > p->timing ? h->timing : p->timing;
	p->sample_period_ns = u64_max(p->sample_period_ns, h->sample_period_ns);
	p->callers_sampled |= h->callers == SP_CALLERS_SAMPLED;
	if (h->waits == SP_WAITS_ON) {
		p->has_waits = true;
	} else {
		p->no_waits_reason = no_waits_reason(h);
		p->store->processes_without_waits++;
	}
	p->store->unsampled_processes += !h->sample_period_ns;
	p->store->partly_unsampled |=
	        !h->sample_period_ns || h->lost[SP_LOST_TIMERS] || h->lost[SP_LOST_SAMPLES];
}

/* A build may start thousands, which must not crowd out the other warnings. */
static void add_unrecorded(struct profile *p, const char *warning)
{
	enum {
		NAMED_MAX = 5
	};

	if (!p->store->unrecorded)
		p->store->unrecorded = prof_intern(p, warning);
	prof_warn(p, "%s",
	          p->store->unrecorded_count++ < NAMED_MAX ? warning
	                                                   : "more commands were started and not recorded");
}

static void add_troubles(struct merge *m)
{
	struct profile *p = m->p;
	const struct sp_header *h = recording_header(m->now);

	for (int kind = 0; kind < SP_LOSS_KINDS; kind++)
		u64_add(&p->lost[kind], h->lost[kind]);
	if (h->lost[SP_LOST_CHILDREN])
		p->store->inexact_reason = "a forked child could not be recorded";
	if (h->lost[SP_LOST_RECORDS])
		p->store->inexact_reason = "the profile ran out of room";
	if (m->now->damage) {
		p->store->inexact_reason = "the profile is damaged";
		prof_warn(p, "%s is damaged: %s; copy it again or record a new run", m->path, m->now->damage);
	}
	for (uint32_t i = 0; i < m->now->lists[SP_TEXT].count; i++) {
		const struct sp_text *text = recording_item(m->now, SP_TEXT, i);

		if (text->record.flags == SP_TEXT_WARNING)
			prof_warn(p, "%s", text->text);
		else if (text->record.flags == SP_TEXT_UNRECORDED)
			add_unrecorded(p, text->text);
	}
}

static uint32_t add_library(struct merge *m, const struct sp_library *record)
{
	const struct sp_header *h = recording_header(m->now);
	char build_id[2 * SP_BUILD_ID_MAX + 1];

	hex_encode(build_id, record->build_id, record->build_id_size);

	struct prof_library like = {
		.name = record->names,
		.path = record->names + strlen(record->names) + 1,
		.build_id = build_id,
		.code_start = record->code_start,
		.code_end = record->code_end,
		.file_size = record->file_size,
		.file_mtime = record->file_mtime,
		.flags = record->record.flags,
	};
	uint32_t index = prof_add_library(m->p, &like);
	struct prof_library *library = &m->p->libraries[index];
	struct library_sums *sums = &m->p->store->library_sums[index];

	if (record->patched > library->patched)
		library->patched = record->patched;
	if (like.flags & SP_LIBRARY_CHOSEN) {
		sums->scope = h->scope < sums->scope ? h->scope : sums->scope;
		if (h->lost[SP_LOST_CALL_SITES] || h->lost[SP_LOST_OWN_THREAD] || m->now->dropped)
			sums->inexact_reason = "some calls could not be recorded";
	}
	return index;
}

/* To its users soprof is one cost, whichever of its functions was running. */
static uint32_t add_recorder(struct profile *p, uint32_t library)
{
	uint32_t function = prof_add_function(p, library, 0, 0, SP_FUNCTION_UNBOUNDED);

	prof_add_name(p, function, "<soprof>");
	prof_set_watched(p, function, "it is soprof's own code");
	return function;
}

static uint32_t add_function(struct merge *m, const struct sp_function *record)
{
	struct profile *p = m->p;
	uint32_t library = m->libraries[recording_ordinal(m->now, record->library)];

	if (p->libraries[library].flags & SP_LIBRARY_RECORDER)
		return add_recorder(p, library);
	if (recording_library_flags(m->now, record) & SP_LIBRARY_PYTHON)
		return merge_python_function(m, record);

	/* A point is part of the unbounded code until merge_points names it. Only that reads a perf map's
	 * lines. */
	bool unbounded = record->record.flags & SP_FUNCTION_POINT ||
	                 recording_library_flags(m->now, record) & SP_LIBRARY_JIT;
	uint32_t index = unbounded ? prof_add_function(p, library, 0, 0, SP_FUNCTION_UNBOUNDED)
	                           : prof_add_function(p, library, record->address, record->size,
	                                               record->record.flags);
	struct function_sums *sums = &p->store->function_sums[index];
	enum sp_scope scope = recording_header(m->now)->scope;

	for (const char *name = record->names; name[0] && !unbounded; name += strlen(name) + 1)
		prof_add_name(p, index, name);
	prof_set_watched(p, index, reason_text(record->reason));
	if (record->reason == SP_EXACT && scope < sums->watched_scope)
		sums->watched_scope = scope;
	p->functions[index].interpreter |= merge_is_interpreter(m, record);
	p->functions[index].patch_failed |= record->reason >= SP_FIRST_PATCH_FAILURE;
	return index;
}

static void add_code(struct merge *m)
{
	const struct record_list *lists = m->now->lists;

	m->libraries = prof_alloc(lists[SP_LIBRARY].count, sizeof *m->libraries);
	for (uint32_t i = 0; i < lists[SP_LIBRARY].count; i++)
		m->libraries[i] = add_library(m, recording_item(m->now, SP_LIBRARY, i));
	m->functions = prof_alloc(lists[SP_FUNCTION].count, sizeof *m->functions);
	for (uint32_t i = 0; i < lists[SP_FUNCTION].count; i++)
		m->functions[i] = add_function(m, recording_item(m->now, SP_FUNCTION, i));
}

static void sum_threads(struct merge *m)
{
	struct prof_process *process = m->process;
	uint64_t user_ns = 0, system_ns = 0;

	for (uint32_t i = 0; i < process->thread_count; i++) {
		const struct prof_thread *thread = &m->p->threads[process->first_thread + i];

		u64_add(&process->cpu_ns, thread->cpu_ns);
		u64_add(&process->samples, thread->samples);
		u64_add(&process->calls, thread->calls);
		u64_add(&m->p->thread_time_ns, merge_life(m, thread));
		prof_states_add(&process->states, &thread->states);
		u64_add(&user_ns, thread->user_ns);
		u64_add(&system_ns, thread->system_ns);
		process->elapsed_ns =
		        u64_max(process->elapsed_ns, u64_sub(thread->end_ns, process->start_ns));
	}
	if (m->options->threads.count || !(process->user_ns || process->system_ns)) {
		process->user_ns = user_ns;
		process->system_ns = system_ns;
	}
}

static void sum_process(struct merge *m)
{
	struct profile *p = m->p;
	const struct prof_process *process = m->process;
	uint64_t kernel_ns = u64_sum(process->user_ns, process->system_ns);

	p->running += process->running;
	prof_states_add(&p->states, &process->states);
	p->elapsed_ns = u64_max(p->elapsed_ns, u64_sum(process->start_ns, process->elapsed_ns));
	u64_add(&p->user_ns, process->user_ns);
	u64_add(&p->system_ns, process->system_ns);
	const char *why_user_time_only = recording_text(m->now, SP_TEXT_USER_TIME_ONLY);

	if (why_user_time_only[0]) {
		if (process->system_ns > u64_max(kernel_ns / 20, 10 * NS_PER_MS))
			prof_warn(p,
			          "time in the kernel was not sampled, so CPU times and estimated wall times "
			          "leave it out: %s",
			          why_user_time_only);
	} else if (kernel_ns && recording_header(m->now)->sample_period_ns) {
		u64_add(&p->store->checked_cpu_ns, process->cpu_ns);
		u64_add(&p->store->checked_kernel_ns, kernel_ns);
	}
}

void merge_process(struct merge *m)
{
	const struct record_list *threads = &m->now->lists[SP_THREAD];
	uint32_t first_thread = m->p->thread_count;

	m->threads = prof_alloc(threads->count, sizeof *m->threads);
	for (uint32_t i = 0; i < threads->count; i++)
		m->threads[i] = add_thread(m, threads->refs[i]);
	if (m->options->threads.count && m->p->thread_count == first_thread) {
		m->p->store->filtered_out++;
		free(m->threads);
		return;
	}
	add_process(m, first_thread);
	add_settings(m);
	add_troubles(m);
	add_code(m);
	merge_points(m);
	merge_join_interpreter(m);
	ranks_enter(m->p, m->process->rank);
	merge_read_stacks(m);
	merge_read_waits(m);
	tree_build(&m->tree, m->nodes, m->now->lists[SP_CONTEXT].count);
	merge_calls(m);
	merge_python(m);
	merge_samples(m);
	merge_waits(m);
	merge_io(m);
	merge_history(m);
	sum_threads(m);
	sum_process(m);
	tree_free(&m->tree);
	free(m->nodes);
	free(m->contexts);
	free(m->waits);
	free(m->libraries);
	free(m->functions);
	free(m->threads);
}
