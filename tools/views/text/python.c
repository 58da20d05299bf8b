/* The user's Python code behind the time: its lines, and the functions that a library works for. */
#include "tools/views/text/sections.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libprof/query/python.h"
#include "libprof/query/source-file.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"
#include "tools/print/escape.h"

enum {
	PARTS_NAMED = 3,
	SMALLEST_PERCENT = 2,
	TOP_LINES = 15,
	FILE_COLUMNS = 20,
	SOURCES_READ = 100, /* rows that show their source; each costs a reading of its file */
};

enum {
	SHARE,
	TIME,
	TOTAL,
	BLOCKED,
	LINE,
	NAME,
	COLUMNS
};

static char *place_of(const struct text *text, const struct prof_python_line *line)
{
	AUTO_FREE char *safe = printable(prof_module_file(text->profile->functions[line->function].file));
	AUTO_FREE char *file = text_elided(safe, text->page.cuts_names ? FILE_COLUMNS : SIZE_MAX);

	return line->line ? prof_format("%s:%u", file, line->line) : prof_format("%s (no line)", file);
}

static void add_source(struct text *text, struct table *table, const struct prof_python_line *line)
{
	struct source_file source =
	        source_file_read(text->profile->functions[line->function].file, text->options->source_dirs,
	                         text->options->load.search.sysroot);

	if (line->line && line->line <= source.line_count && !edited_since_run(text->profile, &source)) {
		const char *code = source.lines[line->line - 1];

		table_note(table, "| %s", code + strspn(code, " "));
	}
	source_file_free(&source);
}

bool edited_since_run(const struct profile *profile, const struct source_file *source)
{
	return source->mtime > 0 &&
	       (uint64_t)source->mtime > u64_sum(profile->start_unix_ns, profile->elapsed_ns) / NS_PER_SECOND;
}

/* A package's lines that only work for the user's would crowd those out. */
static uint32_t drop_uncharged(const struct text *text, uint32_t *order, uint32_t count)
{
	const struct profile *profile = text->profile;
	uint32_t kept = 0;

	for (uint32_t i = 0; i < count; i++) {
		const struct prof_python_line *line = &profile->python_lines[order[i]];

		if (line->charged_ns[text->selection->measure] ||
		    !profile->functions[line->function].installed)
			order[kept++] = order[i];
	}
	return kept;
}

bool show_python_lines(struct text *text)
{
	static const char *const words[PROF_MEASURES] = { [PROF_MEASURE_CPU] = "CPU time",
		                                          [PROF_MEASURE_BLOCKED] = "blocked time",
		                                          [PROF_MEASURE_WALL] = "wall time" };
	const struct selection_rules *rules = &text->options->rules;
	enum prof_measure measure = rules->measure;
	const struct column columns[COLUMNS] = {
		[SHARE] = { NULL, "share", COLUMN_NUMBER, 0 },
		[TIME] = { NULL, words[measure], COLUMN_NUMBER, 0 },
		[TOTAL] = { NULL, "in all", COLUMN_NUMBER, 1 },
		[BLOCKED] = { NULL, "blocked", COLUMN_NUMBER, 2 },
		[LINE] = { NULL, "line", COLUMN_TEXT, 0 },
		[NAME] = { NULL, "function", COLUMN_NAME, 0 },
	};
	uint32_t count;
	AUTO_FREE uint32_t *order = python_lines_ranked(text->selection, rules->min_percent, &count);

	if (!text->options->all_rows && !rules->focus.count)
		count = drop_uncharged(text, order, count);

	bool user_chose = rules->top || rules->min_percent > 0 || text->options->all_rows;
	size_t shown = user_chose ? rows_to_show(text, count, 0) : MIN(count, TOP_LINES);
	uint64_t whole = python_whole_ns(text->profile, measure);

	if (!count)
		return false;

	struct table *table = table_new(columns, COLUMNS);

	page_heading(&text->page, "Python lines by %s, each with the libraries and packages that it calls",
	             words[measure]);
	for (size_t i = 0; i < shown; i++) {
		const struct prof_python_line *line = &text->profile->python_lines[order[i]];
		AUTO_FREE char *place = place_of(text, line);

		table_row(table, STYLE_PLAIN);
		table_figure(table, SHARE, show_share(line->charged_ns[measure], whole));
		table_figure(table, TIME, show_duration(line->charged_ns[measure]));
		table_figure(table, TOTAL, show_duration(line->total_ns[measure]));
		if (measure != PROF_MEASURE_BLOCKED && line->charged_ns[PROF_MEASURE_BLOCKED])
			table_figure(table, BLOCKED, show_duration(line->charged_ns[PROF_MEASURE_BLOCKED]));
		table_cell(table, LINE, "%s", place);
		table_cell(table, NAME, "%s", text->profile->functions[line->function].name);
		if (i < SOURCES_READ)
			add_source(text, table, line);
	}
	table_finish(table, &text->page);
	show_rest(text, count - shown, "line", "--all");
	return true;
}

static void add_part(char **list, const char *name, const char *place, uint64_t part, uint64_t whole)
{
	AUTO_FREE char *start = *list;

	*list = prof_format("%s%s%s (%s, %.0f%%)", start ?: "", start ? ", " : "", name, place,
	                    percent_of(part, whole));
}

static void show_callers_of_library(struct text *text)
{
	struct python_callers callers = python_callers_find(text->selection);
	AUTO_FREE char *list = NULL;

	for (uint32_t i = 0; i < MIN(callers.count, PARTS_NAMED); i++) {
		const struct prof_function *function = &text->profile->functions[callers.at[i].function];
		AUTO_FREE char *place =
		        prof_format("%s:%u", prof_module_file(function->file), function->line);

		if (percent_of(callers.at[i].cpu_ns, callers.cpu_ns) >= SMALLEST_PERCENT)
			add_part(&list, function->name, place, callers.at[i].cpu_ns, callers.cpu_ns);
	}
	if (list)
		page_paragraph(&text->page, STYLE_PLAIN, "", "Its time comes from Python's %s.", list);
	free(callers.at);
}

static void show_top_lines(struct text *text)
{
	uint32_t count;
	AUTO_FREE uint32_t *order = python_lines_ranked(text->selection, SMALLEST_PERCENT, &count);
	AUTO_FREE char *list = NULL;

	for (uint32_t i = 0; i < MIN(count, PARTS_NAMED); i++) {
		const struct prof_python_line *line = &text->profile->python_lines[order[i]];
		AUTO_FREE char *place = place_of(text, line);

		add_part(&list, place, text->profile->functions[line->function].name,
		         line->charged_ns[PROF_MEASURE_CPU], text->profile->cpu_ns);
	}
	if (list)
		page_paragraph(&text->page, STYLE_PLAIN, "", "By Python line (--lines): %s.", list);
}

void show_python_shares(struct text *text)
{
	if (!text->profile->has_python)
		return;
	if (text->report->library)
		show_callers_of_library(text);
	show_top_lines(text);
}
