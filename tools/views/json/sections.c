/* The members of the JSON that are there only when an option asks for them. */
#include "tools/views/json/json.h"

#include <stdlib.h>

#include "libprof/query/breakdown.h"
#include "libprof/query/waits.h"
#include "libprof/util/memory.h"
#include "tools/views/request.h"

static void json_groups(struct json *json, const struct report *report)
{
	struct groups groups = groups_make(report->selection, report->options->grouping);

	json_begin_array(json, "groups");
	FOR_EACH (const struct group, group, groups.at, groups.count) {
		json_begin_object(json, NULL);
		json_string(json, "name", group->name);
		json_uint(json, "functions", group->functions);
		json_calls(json, group->sum.counted, group->sum.calls);
		json_time(json, "wall_self", group->sum.wall_self);
		json_cpu(json, "cpu_self", report->profile, group->sum.cpu_self_ns);
		json_cpu(json, "cpu_total", report->profile, group->sum.cpu_total_ns);
		json_charged(json, report->profile, group->sum.cpu_charged_ns);
		json_blocked(json, "blocked_self_ns", report->profile, group->sum.blocked_self_ns);
		json_end_object(json);
	}
	json_end_array(json);
	groups_free(&groups);
}

static void json_line(struct json *json, const struct profile *profile, const struct prof_line *line)
{
	json_begin_object(json, NULL);
	json_function_reference(json, "function", profile, line->function);
	json_string(json, "language", prof_language_name(profile->functions[line->function].language));
	json_string(json, "file", line->file);
	json_uint_if(json, "line", line->file, line->line);
	json_uint(json, "samples", line->samples);
	json_cpu(json, "cpu_self", profile, line->cpu_ns);
	json_uint_if(json, "cpu_runtime_ns", profile->has_runtime_calls, line->runtime_ns);
	json_begin_array(json, "inlined");
	for (uint32_t i = 0; i < line->inlined_count; i++) {
		json_begin_object(json, NULL);
		json_string(json, "name", line->inlined[i].name);
		json_string(json, "call_file", line->inlined[i].call_file);
		json_uint_if(json, "call_line", line->inlined[i].call_file, line->inlined[i].call_line);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static void json_lines(struct json *json, const struct report *report)
{
	const struct profile *profile = report->profile;

	json_begin_array(json, "lines");
	for (uint32_t i = 0; i < profile->line_count; i++) {
		if (report->selection->kept[profile->lines[i].function])
			json_line(json, profile, &profile->lines[i]);
	}
	json_python_lines(json, report);
	json_end_array(json);
}

static void json_tree(struct json *json, const struct profile *profile)
{
	bool has_wall = profile->has_waits && profile->sample_period_ns;

	json_begin_array(json, "tree");
	for (uint32_t i = 0; i < profile->context_count; i++) {
		const struct prof_context *node = &profile->contexts[i];

		json_begin_object(json, NULL);
		json_uint_if(json, "parent", node->parent != PROF_NONE, node->parent);
		json_function_reference(json, "function", profile, node->function);
		json_uint_if(json, "thread", node->thread != PROF_NONE, node->thread);
		json_bool(json, "cut", node->cut);
		json_cpu(json, "cpu_self", profile, node->self_ns);
		json_cpu(json, "cpu_total", profile, node->total_ns);
		json_blocked(json, "blocked_self_ns", profile, node->blocked_self_ns);
		json_blocked(json, "blocked_total_ns", profile, node->blocked_total_ns);
		json_uint_if(json, "wall_self_ns", has_wall, prof_context_self(node, PROF_MEASURE_WALL));
		json_uint_if(json, "wall_total_ns", has_wall, prof_context_total(node, PROF_MEASURE_WALL));
		json_end_object(json);
	}
	json_end_array(json);
}

static void json_timeline(struct json *json, const struct profile *profile)
{
	json_uint(json, "timeline_bucket_ns", profile->bucket_ns);
	json_begin_array(json, "timeline");
	for (uint32_t i = 0; i < profile->timeline_count; i++) {
		const struct prof_timeline *timeline = &profile->timelines[i];

		json_begin_object(json, NULL);
		json_uint_if(json, "thread", timeline->thread != PROF_NONE, timeline->thread);
		json_string(json, "library", profile->libraries[timeline->library].name);
		json_begin_array(json, "cpu_ns");
		for (uint32_t bucket = 0; bucket < profile->bucket_count; bucket++)
			json_uint(json, NULL, timeline->cpu_ns[bucket]);
		json_end_array(json);
		json_end_object(json);
	}
	json_end_array(json);
}

static void json_breakdown(struct json *json, const struct report *report, enum task_kind kind)
{
	const struct profile *profile = report->profile;
	struct breakdown breakdown = breakdown_make(report->selection, kind);

	json_begin_array(json, kind == TASK_THREAD ? "thread_functions" : "process_functions");
	FOR_EACH (const struct part, part, breakdown.parts, breakdown.count) {
		json_begin_object(json, NULL);
		json_uint(json, kind == TASK_THREAD ? "thread" : "process", part->task);
		json_function_reference(json, "function", profile, part->function);
		json_calls(json, profile->functions[part->function].counted, part->calls);
		json_time(json, "wall_total", part->wall_total);
		json_time(json, "wall_self", part->wall_self);
		json_cpu(json, "cpu_self", profile, part->cpu_self_ns);
		json_end_object(json);
	}
	json_end_array(json);
	free(breakdown.parts);
}

static void json_wait(struct json *json, const struct profile *profile, const struct wait_row *row)
{
	json_begin_object(json, NULL);
	json_begin_array(json, "stack");
	for (uint32_t at = row->sum.context; at != PROF_NONE; at = profile->contexts[at].parent)
		json_string(json, NULL, profile->functions[profile->contexts[at].function].id);
	json_end_array(json);
	json_function_reference(json, "function", profile, row->function);
	json_string(json, "kind", prof_wait_kind_name(row->sum.kind));
	json_uint(json, "count", row->sum.count);
	json_uint(json, "blocked_ns", row->sum.blocked_ns);
	json_uint(json, "open", row->sum.open);
	json_uint(json, "threads", row->sum.threads);
	json_bool(json, "estimated", row->sum.estimated);
	json_bool(json, "at_least", row->sum.at_least);
	json_bool(json, "idle", row->idle);
	json_end_object(json);
}

static void json_waits(struct json *json, const struct report *report)
{
	if (!report->profile->has_waits) {
		json_null(json, "waits");
		return;
	}

	struct wait_rows rows = waits_ranked(report->selection, UINT32_MAX);

	json_begin_array(json, "waits");
	for (size_t i = 0; i < rows.count; i++)
		json_wait(json, report->profile, &rows.at[i]);
	json_end_array(json);
	free(rows.at);
}

static void json_file_use(struct json *json, const struct profile *profile, const struct prof_io *io)
{
	static const char *const kinds[] = { [SP_FILE_PATH] = "file",
		                             [SP_FILE_PIPE] = "pipe",
		                             [SP_FILE_SOCKET] = "socket",
		                             [SP_FILE_OTHER] = "other",
		                             [SP_FILE_POOL] = "rest" };

	json_begin_object(json, NULL);
	json_string(json, "path", io->path);
	json_string(json, "kind", kinds[io->kind]);
	json_function_reference(json, "function", profile, io->function);
	json_uint(json, "reads", io->reads);
	json_uint(json, "writes", io->writes);
	json_uint(json, "bytes_read", io->bytes_read);
	json_uint(json, "bytes_written", io->bytes_written);
	json_uint(json, "wall_ns", io->wall_ns);
	json_end_object(json);
}

static void json_io(struct json *json, const struct report *report)
{
	if (!report->profile->has_waits || report->profile->history.ranged) {
		json_null(json, "io");
		return;
	}

	struct file_rows files = files_ranked(report->selection);

	json_begin_array(json, "io");
	FOR_EACH (const struct file_row, file, files.at, files.count)
		for (size_t i = 0; i < file->part_count; i++)
			json_file_use(json, report->profile, &file->parts[i]);
	json_end_array(json);
	file_rows_free(&files);
}

void json_sections(struct json *json, const struct report *report)
{
	unsigned sections = report->options->sections;

	if (sections & SECTION_GROUPS)
		json_groups(json, report);
	if (sections & (SECTION_LINES | SECTION_ANNOTATE))
		json_lines(json, report);
	if (sections & SECTION_WAITING)
		json_waits(json, report);
	if (sections & SECTION_IO)
		json_io(json, report);
	if (sections & SECTION_SLOWEST)
		json_slowest(json, report);
	if (sections & SECTION_TREE)
		json_tree(json, report->profile);
	if (sections & SECTION_TIMELINE)
		json_timeline(json, report->profile);
	if (sections & SECTION_THREADS)
		json_breakdown(json, report, TASK_THREAD);
	if (sections & SECTION_PROCESSES)
		json_breakdown(json, report, TASK_PROCESS);
}

static void json_diff_side(struct json *json, const char *key, const struct profile *profile,
                           const struct diff_side *side)
{
	if (!side->present) {
		json_null(json, key);
		return;
	}
	json_begin_object(json, key);
	json_calls(json, side->counted, side->calls);
	json_time(json, "wall_total", side->wall_total);
	json_time(json, "wall_self", side->wall_self);
	json_cpu(json, "cpu_self", profile, side->cpu_self_ns);
	json_cpu(json, "cpu_total", profile, side->cpu_total_ns);
	json_charged(json, profile, side->cpu_charged_ns);
	json_blocked(json, "blocked_self_ns", profile, side->blocked_self_ns);
	json_end_object(json);
}

static void json_diff_row(struct json *json, const char *key, const struct diff *diff,
                          const struct diff_row *row)
{
	json_begin_object(json, key);
	json_string(json, "library", row->library);
	json_string(json, "symbol", row->symbol);
	json_string(json, "name", row->name);
	if (row->file)
		json_string(json, "file", row->file);
	json_string(json, "verdict", diff_verdict_name(row->verdict));
	json_bool(json, "fails", row->fails);
	json_string(json, "measure", diff_measure_name(row->measure));
	json_uint(json, "old_ns", row->before_ns);
	json_uint(json, "new_ns", row->after_ns);
	json_int(json, "change_ns", row->change_ns);
	json_double(json, "change_percent", row->change_percent);
	json_uint(json, "noise_ns", row->noise_ns);
	json_diff_side(json, "old", diff->before, &row->before);
	json_diff_side(json, "new", diff->after, &row->after);
	json_end_object(json);
}

void json_diff(struct json *json, const struct diff *diff)
{
	json_begin_object(json, "diff");
	json_string(json, "old", diff->before->path);
	json_string(json, "new", diff->after->path);
	json_string(json, "old_command", diff->before->command);
	json_string(json, "new_command", diff->after->command);
	json_part(json, "old_", diff->before);
	json_part(json, "new_", diff->after);
	if (diff->fail_above >= 0)
		json_double(json, "fail_above", diff->fail_above);
	else
		json_null(json, "fail_above");
	json_bool(json, "failed", diff->failed);
	json_begin_array(json, "warnings");
	for (uint32_t i = 0; i < diff->warning_count; i++)
		json_string(json, NULL, diff->warnings[i]);
	json_end_array(json);
	json_diff_row(json, "total", diff, &diff->total);
	json_begin_array(json, "functions");
	for (uint32_t i = 0; i < diff->row_count; i++)
		json_diff_row(json, NULL, diff, &diff->rows[i]);
	json_end_array(json);
	json_end_object(json);
}
