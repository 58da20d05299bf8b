/* Totals by library, class and namespace. */
#include "tools/views/text/sections.h"

#include <stdlib.h>
#include <string.h>

#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	BAR,
	SHARE,
	CPU_CHARGED,
	CPU_SELF,
	CPU_TOTAL,
	WALL_SELF,
	BLOCKED,
	CALLS,
	EXTRA,
	NAME,
	COLUMNS
};

static struct table *totals_table(const struct text *text, const char *extra_title, const char *name_title)
{
	const struct column columns[COLUMNS] = {
		[BAR] = { NULL, "", COLUMN_BAR, 2 },
		[SHARE] = { share_group(text), "share", COLUMN_NUMBER, 0 },
		[CPU_CHARGED] = { CPU_GROUP, "charged", COLUMN_NUMBER, 0 },
		[CPU_SELF] = { CPU_GROUP, "self", COLUMN_NUMBER, 0 },
		[CPU_TOTAL] = { CPU_GROUP, "total", COLUMN_NUMBER, 0 },
		[WALL_SELF] = { WALL_GROUP, "self", COLUMN_NUMBER, text->selection->basis != SORT_WALL_SELF },
		[BLOCKED] = { WALL_GROUP, "blocked", COLUMN_NUMBER, 4 },
		[CALLS] = { "counted", "calls", COLUMN_NUMBER, 0 },
		[EXTRA] = { NULL, extra_title, COLUMN_NUMBER, 3 },
		[NAME] = { NULL, name_title, COLUMN_NAME, 0 },
	};

	return table_new(columns, COLUMNS);
}

static void add_totals(struct text *text, struct table *table, const struct prof_function *sum,
                       const char *name)
{
	uint64_t weight = sort_value(sum, text->selection->share);

	table_row(table, STYLE_PLAIN);
	bar_cell(text, table, BAR, weight, text->selection->whole);
	table_figure(table, SHARE, show_share(weight, text->selection->whole));
	if (text->selection->share == SORT_CPU_CHARGED)
		table_figure(table, CPU_CHARGED, cpu_cell(text, sum->cpu_charged_ns));
	if (!text->overview && sum->blocked_self_ns)
		table_figure(table, BLOCKED, show_duration(sum->blocked_self_ns));
	table_figure(table, CPU_SELF, cpu_cell(text, sum->cpu_self_ns));
	table_figure(table, CPU_TOTAL, cpu_cell(text, sum->cpu_total_ns));
	table_figure(table, WALL_SELF, wall_cell(text, sum->wall_self));
	table_figure(table, CALLS, calls_cell(text, sum->counted, sum->calls));
	table_cell(table, NAME, "%s", name);
}

static const char *basis_words(const struct text *text)
{
	enum sort_key basis = text->selection->basis;

	return basis == SORT_CPU_SELF ? "CPU time" : basis == SORT_WALL_SELF ? "Wall time" : "Calls";
}

static bool is_large_enough(const struct text *text, uint64_t weight)
{
	return percent_of(weight, text->selection->whole) >= text->options->rules.min_percent;
}

bool show_libraries(struct text *text)
{
	uint32_t count;
	AUTO_FREE uint32_t *order = libraries_ranked(text->selection, &count);
	struct table *table = totals_table(text, "from outside", "library");
	size_t limit = rows_to_show(text, count, 0);
	size_t shown = 0;

	page_heading(&text->page, "%s by library", basis_words(text));
	for (uint32_t i = 0; i < count && shown < limit; i++) {
		const struct prof_library *library = &text->profile->libraries[order[i]];
		struct prof_function sum = library_sum(library);

		if (!is_large_enough(text, library_weight(text->selection, library)))
			continue;
		/* A library's row holds the calls that were counted, and makes no claim about the rest. */
		if (sum.calls)
			sum.counted = PROF_COUNTED_EXACT;
		add_totals(text, table, &sum, library->name);
		if (library->calls && !text->overview && !text->profile->callers_sampled)
			table_figure(table, EXTRA, count_cell(text, library->entries));
		if (library->flags & SP_LIBRARY_RECORDER)
			table_note(table, "(soprof)");
		shown++;
	}
	table_finish(table, &text->page);
	if (shown == limit)
		show_rest(text, count - shown, "library", "--libraries");
	return true;
}

bool show_groups(struct text *text)
{
	const char *kind = grouping_names[text->options->grouping];
	struct groups groups = groups_make(text->selection, text->options->grouping);
	struct table *table = totals_table(text, "functions", kind);
	size_t limit = rows_to_show(text, groups.count, 0), shown = 0;

	page_heading(&text->page, "%s by %s", basis_words(text), kind);
	FOR_EACH (const struct group, group, groups.at, groups.count) {
		if (shown == limit)
			break;
		if (!is_large_enough(text, sort_value(&group->sum, text->selection->share)))
			continue;
		add_totals(text, table, &group->sum, group->name);
		table_figure(table, EXTRA, count_cell(text, group->functions));
		shown++;
	}
	table_finish(table, &text->page);
	if (shown == limit)
		show_rest(text, groups.count - shown, kind, "--all");
	groups_free(&groups);
	return true;
}
