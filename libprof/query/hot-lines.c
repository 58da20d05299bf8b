#include "libprof/query/hot-lines.h"

#include <stdlib.h>

#include "libprof/util/index-map.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

struct hot_lines {
	struct hot_line *at;
	uint32_t count;
	/* The key is too wide for one look-up, so files and lines are numbered first. */
	struct index_map places, rows;
};

static void add_time(struct hot_line *row, const struct prof_line *line)
{
	u64_add(&row->samples, u64_sum(line->samples, line->runtime_samples));
	u64_add(&row->cpu_ns, u64_sum(line->cpu_ns, line->runtime_ns));
}

static void add_own_time(struct hot_lines *lines, const struct prof_line *line)
{
	uint32_t place = index_map_intern(&lines->places, (uintptr_t)line->file, line->line, lines->count);
	uint32_t index = index_map_intern(&lines->rows, place, line->function, lines->count);
	struct hot_line *row =
	        index == lines->count ? PROF_APPEND(lines->at, lines->count) : &lines->at[index];

	if (!row->ways++ || line->cpu_ns > row->line->cpu_ns)
		row->line = line;
	add_time(row, line);
}

/* Recursion and macros can put one line in a chain twice. */
static bool is_repeated(const struct prof_line *line, const struct prof_inlined *call)
{
	for (const struct prof_inlined *inner = line->inlined; inner < call; inner++)
		if (inner->call_file == call->call_file && inner->call_line == call->call_line)
			return true;
	return line->file == call->call_file && line->line == call->call_line;
}

static void add_inlined_time(struct hot_lines *lines, const struct prof_line *line)
{
	for (uint32_t i = 0; i < line->inlined_count; i++) {
		const struct prof_inlined *call = &line->inlined[i];
		uint32_t place = index_map_find(&lines->places, (uintptr_t)call->call_file, call->call_line);
		uint32_t index = index_map_find(&lines->rows, place, line->function);

		if (index < lines->count && call->call_file && !is_repeated(line, call))
			add_time(&lines->at[index], line);
	}
}

static int compare_hot_lines(const void *left, const void *right)
{
	const struct hot_line *a = left, *b = right;

	return descending(a->cpu_ns, b->cpu_ns) ?: (a->line > b->line) - (a->line < b->line);
}

/* Whether the runtime's time is shown at the lines that called it, and so not again at its own. */
static bool shows_runtime_at_calls(const struct profile *profile)
{
	for (uint32_t i = 0; profile->has_runtime_calls && i < profile->library_count; i++)
		if (profile->libraries[i].selected && !(profile->libraries[i].flags & SP_LIBRARY_RUNTIME))
			return true;
	return false;
}

struct hot_line *hot_lines_find(const struct selection *selection, double min_percent, uint32_t *count)
{
	const struct profile *profile = selection->profile;
	struct hot_lines lines = { 0 };
	unsigned hidden = SP_LIBRARY_PYTHON | (shows_runtime_at_calls(profile) ? SP_LIBRARY_RUNTIME : 0);

	FOR_EACH (const struct prof_line, line, profile->lines, profile->line_count)
		if (selection_admits(selection, line->function) &&
		    !(profile->libraries[profile->functions[line->function].library].flags & hidden))
			add_own_time(&lines, line);
	for (uint32_t i = 0; i < profile->line_count; i++)
		add_inlined_time(&lines, &profile->lines[i]);
	index_map_free(&lines.places);
	index_map_free(&lines.rows);
	if (lines.count)
		qsort(lines.at, lines.count, sizeof *lines.at, compare_hot_lines);
	for (*count = 0; *count < lines.count; ++*count)
		if (percent_of(lines.at[*count].cpu_ns, profile->cpu_ns) < min_percent)
			break;
	return lines.at;
}
