/* The profile split by thread and by process. */
#include "tools/views/text/sections.h"

#include <stdlib.h>
#include <sys/param.h>

#include "libprof/query/breakdown.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	TASKS_BROKEN_DOWN = 8,
	FUNCTIONS_FOR_EACH = 5,
};

enum {
	BAR,
	SHARE,
	CPU,
	USER,
	SYSTEM,
	BLOCKED,
	NO_CORE,
	LIFETIME,
	BUSY,
	CALLS,
	RANK,
	PID,
	TID,
	THREADS,
	NAME,
	COLUMNS
};

static void add_task(struct text *text, struct table *table, const struct task *task, uint64_t whole)
{
	const struct profile *profile = text->profile;
	uint64_t weight = task_weight(profile, task);

	table_row(table, STYLE_PLAIN);
	bar_cell(text, table, BAR, weight, whole);
	table_figure(table, SHARE, show_share(weight, whole));
	table_figure(table, CPU, cpu_cell(text, task->cpu_ns));
	if (!profile->history.ranged) {
		table_figure(table, USER, show_duration(task->user_ns));
		table_figure(table, SYSTEM, show_duration(task->system_ns));
		table_figure(table, CALLS, count_cell(text, task->calls));
	}
	if (task->states.known) {
		table_figure(table, BLOCKED, show_duration(task->states.blocked_ns));
		table_figure(table, NO_CORE, show_duration(task->states.no_core_ns));
	}
	table_figure(table, LIFETIME, show_duration(task->lifetime_ns));
	if (task->lifetime_ns && !profile->history.ranged)
		table_cell(table, BUSY, "%.0f%%",
		           percent_of(task->user_ns + task->system_ns, task->lifetime_ns));
	if (task->rank != SP_NO_RANK)
		table_cell(table, RANK, "%d", task->rank);
	if (!task->tid || profile->process_count > 1)
		table_cell(table, PID, "%u", task->pid);
	if (task->tid)
		table_cell(table, TID, "%u", task->tid);
	else if (task->threads > 1)
		table_figure(table, THREADS, show_count(task->threads));
	table_cell(table, NAME, "%s", *task->name ? task->name : "(no name)");
	if (task->ending)
		table_note(table, "(%s)", task->ending);
	else if (task->threads > 1)
		table_note(table, "(%s, one after another)", show_amount(task->threads, "thread").text);
}

static void show_task_table(struct text *text, const struct task *tasks, size_t shown, uint64_t whole)
{
	bool sampled = text->profile->cpu_ns > 0;
	const struct column columns[COLUMNS] = {
		[BAR] = { NULL, "", COLUMN_BAR, 4 },
		[SHARE] = { NULL, "share", COLUMN_NUMBER, 0 },
		[CPU] = { "CPU time", "sampled", COLUMN_NUMBER, 0 },
		[USER] = { "CPU time", "user", COLUMN_NUMBER, sampled ? 2 : 0 },
		[SYSTEM] = { "CPU time", "system", COLUMN_NUMBER, sampled ? 3 : 0 },
		[BLOCKED] = { "off the CPU", "blocked", COLUMN_NUMBER, 0 },
		[NO_CORE] = { "off the CPU", "no core", COLUMN_NUMBER, 1 },
		[LIFETIME] = { NULL, "alive", COLUMN_NUMBER, 0 },
		[BUSY] = { NULL, "busy", COLUMN_NUMBER, 5 },
		[CALLS] = { "counted", "calls", COLUMN_NUMBER, 0 },
		[RANK] = { NULL, "rank", COLUMN_NUMBER, 0 },
		[PID] = { NULL, "pid", COLUMN_NUMBER, 0 },
		[TID] = { NULL, "tid", COLUMN_NUMBER, 0 },
		[THREADS] = { NULL, "threads", COLUMN_NUMBER, 6 },
		[NAME] = { NULL, tasks->ending ? "command" : "name", COLUMN_NAME, 0 },
	};
	struct table *table = table_new(columns, COLUMNS);

	for (size_t i = 0; i < shown; i++)
		add_task(text, table, &tasks[i], whole);
	table_finish(table, &text->page);
}

static void add_parts(struct text *text, struct table *table, const struct task *task, struct breakdown parts)
{
	size_t limit = text->options->all_rows    ? SIZE_MAX
	               : text->options->rules.top ? text->options->rules.top
	                                          : FUNCTIONS_FOR_EACH;

	FOR_EACH (const struct part, part, parts.parts, MIN(parts.count, limit)) {
		table_row(table, STYLE_PLAIN);
		if (part == parts.parts)
			table_cell(table, 0, "%u", task->tid ? task->tid : task->pid);
		if (task->cpu_ns)
			table_figure(table, 1, show_share(part->cpu_self_ns, task->cpu_ns));
		table_figure(table, 2, cpu_cell(text, part->cpu_self_ns));
		table_figure(table, 3, wall_cell(text, part->wall_total));
		table_figure(table, 4,
		             calls_cell(text, text->profile->functions[part->function].counted, part->calls));
		name_cell(text, table, 5, part->function);
	}
}

static void show_breakdown(struct text *text, enum task_kind kind, const struct task *tasks, size_t count)
{
	const struct column columns[] = {
		{ NULL, kind == TASK_THREAD ? "tid" : "pid", COLUMN_NUMBER, 0 },
		{ "CPU, sampled", "share", COLUMN_NUMBER, 0 },
		{ "CPU, sampled", "self", COLUMN_NUMBER, 0 },
		{ "wall", "total", COLUMN_NUMBER, 0 },
		{ "counted", "calls", COLUMN_NUMBER, 0 },
		{ NULL, "function", COLUMN_NAME, 0 },
	};
	struct breakdown all = breakdown_make(text->selection, kind);
	struct table *table = table_new(columns, ARRAY_SIZE(columns));
	size_t shown = 0;

	for (size_t i = 0; i < count && (shown < TASKS_BROKEN_DOWN || text->options->all_rows); i++) {
		struct breakdown parts = breakdown_of(all, tasks[i].index);

		if (parts.count && shown++)
			table_rule(table);
		add_parts(text, table, &tasks[i], parts);
	}
	if (shown)
		page_heading(&text->page, "Top functions of each; %s gives the whole report for one",
		             kind == TASK_THREAD ? "--thread=TID" : "--pid=PID");
	table_finish(table, &text->page);
	free(all.parts);
}

static bool show_tasks(struct text *text, enum task_kind kind)
{
	const struct profile *profile = text->profile;
	const char *noun = kind == TASK_THREAD ? "thread" : "process";
	struct tasks ranked = tasks_ranked(profile, kind);
	AUTO_FREE struct task *tasks = ranked.at;
	uint32_t count = ranked.count;
	uint64_t whole = ranked.weight;
	size_t shown = rows_to_show(text, count, 0);

	page_heading(&text->page, "CPU time by %s", noun);
	if (count == 0) {
		show_nothing(text, "This profile says nothing about any %s.", noun);
		return true;
	}
	show_task_table(text, tasks, shown, whole);
	show_rest(text, count - shown, noun, "--all");
	if (count > 1 && whole)
		page_paragraph(&text->page, STYLE_PLAIN, "",
		               "Imbalance: the busiest %s used %.1f times the mean of %s.", noun,
		               percent_of(task_weight(profile, tasks), whole) * count / 100,
		               show_duration(whole / count).text);
	show_breakdown(text, kind, tasks, shown);
	return true;
}

bool show_threads(struct text *text)
{
	return show_tasks(text, TASK_THREAD);
}

bool show_processes(struct text *text)
{
	return show_tasks(text, TASK_PROCESS);
}
