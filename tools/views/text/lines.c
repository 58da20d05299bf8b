/* CPU time by source line. */
#include "tools/views/text/sections.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libprof/query/hot-lines.h"
#include "libprof/util/memory.h"

enum {
	TOP_LINES = 15
};

enum {
	SHARE,
	CPU,
	SAMPLES,
	LINE,
	NAME,
	COLUMNS
};

static void add_place(struct table *table, const char *file, uint32_t line, const char *prefix)
{
	if (file)
		table_cell(table, LINE, "%s%s:%u", prefix, basename(file), line);
	else
		table_cell(table, LINE, "%s(no line)", prefix);
}

/* Inlined code takes a row for each function that it was inlined into, as in a debugger's backtrace. */
static void add_line(struct text *text, struct table *table, const struct hot_line *hot)
{
	const struct prof_line *line = hot->line;

	table_row(table, STYLE_PLAIN);
	table_figure(table, SHARE, show_share(hot->cpu_ns, text->profile->cpu_ns));
	table_figure(table, CPU, show_duration(hot->cpu_ns));
	table_figure(table, SAMPLES, count_cell(text, hot->samples));
	add_place(table, line->file, line->line, "");
	for (uint32_t i = 0; i < line->inlined_count; i++) {
		table_cell(table, NAME, "%s", line->inlined[i].name);
		table_row(table, STYLE_FAINT);
		add_place(table, line->inlined[i].call_file, line->inlined[i].call_line,
		          hot->ways > 1 && i == 0 ? "  most often at " : "  inlined at ");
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
	const struct selection_rules *rules = &text->options->rules;
	uint32_t count;
	AUTO_FREE struct hot_line *lines = hot_lines_find(text->selection, rules->min_percent, &count);
	bool user_chose = rules->top || rules->min_percent > 0 || text->options->all_rows;
	size_t shown = user_chose ? rows_to_show(text, count, 0) : MIN(count, TOP_LINES);

	if (show_python_lines(text) && !count)
		return true;
	page_heading(&text->page, "Source lines by sampled CPU time");
	if (!require_samples(text))
		return true;

	struct table *table = table_new(columns, COLUMNS);
	for (size_t i = 0; i < shown; i++)
		add_line(text, table, &lines[i]);
	table_finish(table, &text->page);
	if (count == 0)
		show_nothing(text, "No sample fell in the selected functions.");
	show_rest(text, count - shown, "line", "--all");
	advise_on_symbols(text, true);
	return true;
}
