/* Two profiles side by side. */
#include "tools/views/text/sections.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	UNCHANGED_SHOWN = 8,
	BLUNT_PERCENT = 25,
	FACTOR_SHOWN = 10, /* from here on, in place of a percentage */
};

enum {
	VERDICT,
	PERCENT,
	CHANGE,
	NOISE,
	BEFORE,
	AFTER,
	MEASURE,
	CALLS,
	CALLS_CHANGE,
	LIBRARY,
	NAME,
	COLUMNS
};

static const struct column columns[COLUMNS] = {
	[VERDICT] = { NULL, "", COLUMN_TEXT, 0 },
	[PERCENT] = { "self time", "change", COLUMN_NUMBER, 0 },
	[CHANGE] = { "self time", "by", COLUMN_NUMBER, 3 },
	[NOISE] = { "self time", "noise", COLUMN_NUMBER, 1 },
	[BEFORE] = { "self time", "old", COLUMN_NUMBER, 0 },
	[AFTER] = { "self time", "new", COLUMN_NUMBER, 0 },
	[MEASURE] = { "self time", "of", COLUMN_TEXT, 2 },
	[CALLS] = { "calls", "new", COLUMN_NUMBER, 0 },
	[CALLS_CHANGE] = { "calls", "change", COLUMN_NUMBER, 0 },
	[LIBRARY] = { NULL, "library", COLUMN_TEXT, 4 },
	[NAME] = { NULL, "function", COLUMN_NAME, 0 },
};

static bool calls_differ(const struct diff_row *row)
{
	return row->before.calls != row->after.calls;
}

static struct figure time_cell(struct text *text, const struct diff_row *row, const struct diff_side *side)
{
	if (!side->present)
		return show_text("none");
	return row->measure == DIFF_BY_WALL
	               ? wall_cell(text, side->wall_self)
	               : show_duration(side == &row->before ? row->before_ns : row->after_ns);
}

static void add_calls(struct text *text, struct table *table, const struct diff_row *row)
{
	uint64_t before = row->before.calls, after = row->after.calls;
	bool comparable =
	        !row->before.present || !row->after.present ||
	        (row->before.counted == PROF_COUNTED_NONE) == (row->after.counted == PROF_COUNTED_NONE);

	table_figure(table, CALLS,
	             calls_cell(text, row->after.present ? row->after.counted : row->before.counted, after));
	if (before != after && comparable)
		table_cell(table, CALLS_CHANGE, "%c%s", after > before ? '+' : '-',
		           show_count(MAX(before, after) - MIN(before, after)).text);
}

static void add_row(struct text *text, struct table *table, const struct diff_row *row)
{
	static const enum style styles[] = { [DIFF_SLOWER] = STYLE_BAD, [DIFF_FASTER] = STYLE_GOOD };

	table_row(table, styles[row->verdict]);
	table_cell(table, VERDICT, "%s", row->fails ? "SLOWER" : diff_verdict_word(row));
	if (row->noise_ns) {
		if (!row->before.present || !row->after.present)
			table_cell(table, PERCENT, "%s", row->after.present ? "new" : "gone");
		else if (row->before_ns && row->after_ns / row->before_ns >= FACTOR_SHOWN)
			table_cell(table, PERCENT, "x%s", show_count(row->after_ns / row->before_ns).text);
		else if (row->before_ns)
			table_cell(table, PERCENT, "%+.0f%%", row->change_percent);
		table_cell(table, CHANGE, "%s%s",
		           row->change_ns < 0   ? "-"
		           : row->change_ns > 0 ? "+"
		                                : "",
		           show_duration(llabs(row->change_ns)).text);
		table_figure(table, NOISE, show_duration(row->noise_ns));
		table_figure(table, BEFORE, time_cell(text, row, &row->before));
		table_figure(table, AFTER, time_cell(text, row, &row->after));
		table_cell(table, MEASURE, "%s", diff_measure_word(row->measure));
	}
	add_calls(text, table, row);
	if (!text->report->library)
		table_cell(table, LIBRARY, "%s", row->library);
	const char *name = text->options->full_names ? row->name : row->short_name;
	const char *place = row->symbol ? NULL : strstr(name, " (under ");
	table_cell(table, NAME, "%.*s", (int)(place ? (size_t)(place - name) : strlen(name)), name);
	if (row->file)
		table_note(table, "(%s)", prof_module_file(row->file));
	else
		table_note(table, "%s", place ? place + 1 : "");
}

static void show_run(struct text *text, const char *label, const struct profile *profile)
{
	page_line(&text->page, STYLE_BOLD, "%s %s", label,
	          *profile->command ? profile->command : short_path(profile->path));
	if (*profile->command)
		page_line(&text->page, STYLE_FAINT, "     %s", short_path(profile->path));
	page_paragraph(&text->page, STYLE_PLAIN, "     ", "%s%s CPU in %s, %s",
	               profile->elapsed_ns
	                       ? show_text("%s elapsed, ", show_duration(profile->elapsed_ns).text).text
	                       : "",
	               show_duration(profile->cpu_ns).text, show_amount(profile->samples, "sample").text,
	               profile->history.ranged ? "no counts" : show_amount(profile->calls, "call").text);
	if (profile->windowed)
		page_line(&text->page, STYLE_PLAIN, "     %s", describe_part(profile).text);
}

static void show_outcome(struct text *text, const struct diff *diff)
{
	const struct diff_row *total = &diff->total;
	uint32_t counts[DIFF_FASTER + 1] = { 0 };

	for (uint32_t i = 0; i < diff->row_count; i++)
		counts[diff->rows[i].verdict]++;
	if (!diff->has_time)
		page_heading(&text->page, "The runs have no time that can be compared, only calls");
	else if (counts[DIFF_SLOWER] + counts[DIFF_FASTER] == 0)
		page_heading(&text->page, "No function's time changed by more than its noise");
	else
		page_heading(&text->page, "Beyond the noise, %s got slower and %u faster",
		             show_amount(counts[DIFF_SLOWER], "function").text, counts[DIFF_FASTER]);
	if (diff->has_time)
		page_paragraph(&text->page, STYLE_PLAIN, "",
		               "Together, their %s time went from %s to %s (%+.1f%%, %s the noise)",
		               diff_measure_word(total->measure), show_duration(total->before_ns).text,
		               show_duration(total->after_ns).text, total->change_percent,
		               total->verdict == DIFF_SAME ? "within" : "beyond");
}

static bool is_large_enough(const struct text *text, const struct diff_row *row)
{
	const struct diff_row *total = &text->report->diff->total;

	if (!row->noise_ns && !row->before.calls && !row->after.calls)
		return text->options->all_rows;
	return percent_of(MAX(row->before_ns, row->after_ns), MAX(total->before_ns, total->after_ns)) >=
	       text->options->rules.min_percent;
}

/* Every real change is shown. Of the rest, a few of those whose calls changed, which is never noise, and a
 * few of the others. */
static void show_rows(struct text *text, const struct diff *diff)
{
	const struct options *options = text->options;
	size_t limit = options->rules.top ? options->rules.top : SIZE_MAX;
	size_t unchanged_limit = options->all_rows || options->rules.top ? SIZE_MAX : UNCHANGED_SHOWN;
	size_t shown = 0, unchanged[2] = { 0 };
	struct table *table = table_new(columns, COLUMNS);

	FOR_EACH (const struct diff_row, row, diff->rows, diff->row_count) {
		if (shown == limit)
			break;
		if (!is_large_enough(text, row) ||
		    (row->verdict == DIFF_SAME && unchanged[calls_differ(row)]++ >= unchanged_limit))
			continue;
		add_row(text, table, row);
		shown++;
	}
	page_gap(&text->page);
	table_finish(table, &text->page);
	show_rest(text, diff->row_count - shown, "function", "--all");
}

/* "No change" must not be taken for proof where the largest function could have grown by a quarter unseen. */
static void warn_if_blunt(struct text *text, const struct diff *diff)
{
	const struct diff_row *largest = NULL;

	for (uint32_t i = 0; i < diff->row_count; i++) {
		if (diff->rows[i].verdict != DIFF_SAME)
			return;
		if (!largest || diff->rows[i].before_ns > largest->before_ns)
			largest = &diff->rows[i];
	}
	if (largest && percent_of(largest->noise_ns, largest->before_ns) > BLUNT_PERCENT)
		page_paragraph(&text->page, STYLE_WARNING, "",
		               "The noise is large, %.0f%% even for the largest function. To see smaller "
		               "changes, run for longer or on a quieter machine.",
		               percent_of(largest->noise_ns, largest->before_ns));
}

bool show_diff(struct text *text)
{
	const struct diff *diff = text->report->diff;

	show_run(text, "Old:", diff->before);
	show_run(text, "New:", diff->after);
	show_outcome(text, diff);
	warn_if_blunt(text, diff);
	show_rows(text, diff);
	if (diff->warning_count || diff->after->warning_count)
		page_gap(&text->page);
	for (uint32_t i = 0; i < diff->warning_count; i++)
		show_warning(text, "", diff->warnings[i]);
	for (uint32_t i = 0; i < diff->after->warning_count; i++)
		show_warning(text, "in the new run, ", diff->after->warnings[i]);
	return true;
}
