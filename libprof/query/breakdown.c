#include "libprof/query/breakdown.h"

#include <stdlib.h>
#include <string.h>

#include "libprof/util/index-map.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

static int compare_identities(const void *left, const void *right)
{
	const struct part *a = left, *b = right;

	return a->task != b->task ? descending(b->task, a->task) : descending(b->function, a->function);
}

static int compare_sizes(const void *left, const void *right)
{
	const struct part *a = left, *b = right;

	if (a->task == b->task && a->cpu_self_ns != b->cpu_self_ns)
		return descending(a->cpu_self_ns, b->cpu_self_ns);
	if (a->task == b->task && a->wall_self.ns != b->wall_self.ns)
		return descending(a->wall_self.ns, b->wall_self.ns);
	if (a->task == b->task && a->calls != b->calls)
		return descending(a->calls, b->calls);
	return compare_identities(a, b);
}

/* PART's task is a thread, whatever KIND is. */
static void add(struct breakdown *breakdown, const struct selection *selection, enum task_kind kind,
                struct part part)
{
	if (part.task == PROF_NONE || !selection_admits(selection, part.function))
		return;
	if (kind == TASK_PROCESS)
		part.task = selection->profile->threads[part.task].process;
	breakdown->parts[breakdown->count++] = part;
}

static void merge_equals(struct breakdown *breakdown)
{
	size_t count = 0;

	qsort(breakdown->parts, breakdown->count, sizeof *breakdown->parts, compare_identities);
	FOR_EACH (const struct part, part, breakdown->parts, breakdown->count) {
		if (count == 0 || compare_identities(&breakdown->parts[count - 1], part) != 0) {
			breakdown->parts[count++] = *part;
			continue;
		}
		struct part *sum = &breakdown->parts[count - 1];
		sum->calls += part->calls;
		sum->cpu_self_ns += part->cpu_self_ns;
		prof_time_add(&sum->wall_total, part->wall_total);
		prof_time_add(&sum->wall_self, part->wall_self);
	}
	breakdown->count = count;
}

struct breakdown breakdown_make(const struct selection *selection, enum task_kind kind)
{
	const struct profile *profile = selection->profile;
	size_t most = (size_t)profile->context_count + profile->function_share_count;
	struct breakdown breakdown = { .parts = prof_alloc(most, sizeof *breakdown.parts) };

	for (uint32_t i = 0; i < profile->context_count; i++) {
		const struct prof_context *node = &profile->contexts[i];

		if (node->self_ns)
			add(&breakdown, selection, kind,
			    (struct part){ .task = node->thread,
			                   .function = node->function,
			                   .cpu_self_ns = node->self_ns });
	}
	for (uint32_t i = 0; i < profile->function_share_count; i++) {
		const struct prof_function_share *share = &profile->function_shares[i];

		add(&breakdown, selection, kind,
		    (struct part){ share->thread, share->function, share->calls, 0, share->wall_total,
		                   share->wall_self });
	}
	merge_equals(&breakdown);
	qsort(breakdown.parts, breakdown.count, sizeof *breakdown.parts, compare_sizes);
	return breakdown;
}

static size_t parts_before(struct breakdown breakdown, uint64_t task)
{
	size_t low = 0, high = breakdown.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (breakdown.parts[middle].task < task)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct breakdown breakdown_of(struct breakdown breakdown, uint32_t task)
{
	size_t first = parts_before(breakdown, task);

	return (struct breakdown){ breakdown.parts + first, parts_before(breakdown, task + 1ULL) - first };
}

uint64_t task_weight(const struct profile *profile, const struct task *task)
{
	return profile->cpu_ns ? task->cpu_ns : task->user_ns + task->system_ns;
}

static int compare_tasks(const void *left, const void *right, void *profile)
{
	const struct task *a = left, *b = right;
	int order = descending(task_weight(profile, a), task_weight(profile, b));

	if (order == 0)
		order = descending(a->calls, b->calls);
	return order ? order : descending(b->index, a->index);
}

static struct task thread_task(const struct profile *profile, uint32_t index)
{
	const struct prof_thread *thread = &profile->threads[index];
	const struct prof_process *process = &profile->processes[thread->process];

	return (struct task){
		.index = index,
		.pid = process->pid,
		.tid = thread->tid,
		.rank = process->rank,
		.threads = thread->threads,
		.name = thread->name,
		.lifetime_ns = u64_sub(thread->end_ns, thread->start_ns),
		.user_ns = thread->user_ns,
		.system_ns = thread->system_ns,
		.cpu_ns = thread->cpu_ns,
		.calls = thread->calls,
		.states = thread->states,
	};
}

static struct task process_task(const struct profile *profile, uint32_t index)
{
	const struct prof_process *process = &profile->processes[index];
	struct task task = {
		.index = index,
		.pid = process->pid,
		.rank = process->rank,
		.name = process->title,
		.ending = process->ending,
		.lifetime_ns = process->elapsed_ns,
		.user_ns = process->user_ns,
		.system_ns = process->system_ns,
		.cpu_ns = process->cpu_ns,
		.calls = process->calls,
		.states = process->states,
	};

	for (uint32_t i = 0; i < process->thread_count; i++)
		task.threads += profile->threads[process->first_thread + i].threads;
	return task;
}

struct tasks tasks_ranked(const struct profile *profile, enum task_kind kind)
{
	struct tasks tasks = { .count =
		                       kind == TASK_THREAD ? profile->thread_count : profile->process_count };

	tasks.at = prof_alloc(tasks.count, sizeof *tasks.at);
	for (uint32_t i = 0; i < tasks.count; i++) {
		tasks.at[i] = kind == TASK_THREAD ? thread_task(profile, i) : process_task(profile, i);
		tasks.weight += task_weight(profile, &tasks.at[i]);
	}
	qsort_r(tasks.at, tasks.count, sizeof *tasks.at, compare_tasks, (void *)profile);
	return tasks;
}

static int compare_titles(const void *left, const void *right)
{
	const struct title *a = left, *b = right;

	return descending(a->weight, b->weight) ?: strcmp(a->text, b->text);
}

struct titles titles_ranked(const struct profile *profile)
{
	struct titles titles = { .at = prof_alloc(profile->process_count, sizeof *titles.at) };
	struct index_map known = { 0 };

	for (uint32_t i = 0; i < profile->process_count; i++) {
		struct task task = process_task(profile, i);
		uint32_t index = index_map_intern(&known, (uintptr_t)task.name, 0, titles.count);

		titles.count += index == titles.count;
		titles.at[index].text = task.name;
		titles.at[index].processes++;
		titles.at[index].weight += task_weight(profile, &task);
		titles.weight += task_weight(profile, &task);
	}
	index_map_free(&known);
	qsort(titles.at, titles.count, sizeof *titles.at, compare_titles);
	return titles;
}
