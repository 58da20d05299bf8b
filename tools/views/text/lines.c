/* CPU time by source line. */
#include "tools/views/text/sections.h"

#include <stdlib.h>
#include <string.h>

#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	SHARE,
	CPU,
	SAMPLES,
	LINE,
	NAME,
	COLUMNS
};

static int compare_lines(const void *left, const void *right, void *context)
{
	const struct prof_line *lines = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return lines[a].cpu_ns != lines[b].cpu_ns ? descending(lines[a].cpu_ns, lines[b].cpu_ns)
	                                          : descending(b, a);
}

static void add_place(struct table *table, const char *file, uint32_t line, const char *prefix)
{
	if (file)
		table_cell(table, LINE, "%s%s:%u", prefix, basename(file), line);
	else
		table_cell(table, LINE, "%s(no line)", prefix);
}

/* Inlined code takes a row for each function that it was inlined into, as in a debugger's backtrace. */
static void add_line(struct text *text, struct table *table, const struct prof_line *line)
{
	table_row(table, STYLE_PLAIN);
	table_figure(table, SHARE, show_share(line->cpu_ns, text->profile->cpu_ns));
	table_figure(table, CPU, show_duration(line->cpu_ns));
	table_figure(table, SAMPLES, count_cell(text, line->samples));
	add_place(table, line->file, line->line, "");
	for (uint32_t i = 0; i < line->inlined_count; i++) {
		table_cell(table, NAME, "%s", line->inlined[i].name);
		table_row(table, STYLE_FAINT);
		add_place(table, line->inlined[i].call_file, line->inlined[i].call_line, "  inlined at ");
	}
	name_cell(text, table, NAME, line->function);
}

bool show_lines(struct text *text)
{
	static const struct column columns[COLUMNS] = {
		[SHARE] = { NULL, "share", COLUMN_NUMBER, 0 },
		[CPU] = { NULL, "CPU time", COLUMN_NUMBER, 0 },
		[SAMPLES] = { NULL, "samples", COLUMN_NUMBER, 1 },
		[LINE] = { NULL, "line", COLUMN_TEXT, 0 },
		[NAME] = { NULL, "function", COLUMN_NAME, 0 },
	};
	const struct profile *profile = text->profile;
	AUTO_FREE uint32_t *order = prof_alloc(profile->line_count, sizeof *order);
	uint32_t count = 0;

	page_heading(&text->page, "Source lines by sampled CPU time");
	if (!require_samples(text))
		return true;
	for (uint32_t i = 0; i < profile->line_count; i++) {
		if (selection_admits(text->selection, profile->lines[i].function) &&
		    percent_of(profile->lines[i].cpu_ns, profile->cpu_ns) >= text->options->rules.min_percent)
			order[count++] = i;
	}
	qsort_r(order, count, sizeof *order, compare_lines, profile->lines);

	size_t shown = rows_to_show(text, count, 0);
	struct table *table = table_new(columns, COLUMNS);
	for (size_t i = 0; i < shown; i++)
		add_line(text, table, &profile->lines[order[i]]);
	table_finish(table, &text->page);
	if (count == 0)
		show_nothing(text, "No sample fell in the selected functions.");
	show_rest(text, count - shown, "line", "--all");
	advise_on_symbols(text, true);
	return true;
}
