/* What is counted exactly, and why the rest is not. */
#include "tools/views/text/sections.h"

#include <stdlib.h>
#include <string.h>

#include "libprof/util/memory.h"

enum {
	UNWATCHED_SHOWN = 5 /* for each reason that is a setting's doing, and not a failure */
};

/* Of a library's functions that were called or sampled. */
struct tally {
	uint32_t by_kind[PROF_COUNTED_EXACT + 1];
};

static void add_library(struct text *text, struct table *table, const struct prof_library *library,
                        const struct tally *tally)
{
	uint64_t attempted = (uint64_t)library->patched + library->unpatched;

	table_row(table, STYLE_PLAIN);
	if (attempted) {
		table_figure(table, 0, show_share(library->patched, attempted));
		table_figure(table, 1, count_cell(text, library->patched));
		table_figure(table, 2, count_cell(text, library->unpatched));
	}
	table_figure(table, 3, count_cell(text, tally->by_kind[PROF_COUNTED_EXACT]));
	table_figure(table, 4, count_cell(text, tally->by_kind[PROF_COUNTED_PARTIAL]));
	table_figure(table, 5, count_cell(text, tally->by_kind[PROF_COUNTED_NONE]));
	if (library->cpu_self_ns)
		table_figure(table, 6, show_share(library->cpu_exact_ns, library->cpu_self_ns));
	table_cell(table, 7, "%s", library->name);
}

static void show_shares(struct text *text)
{
	static const struct column columns[] = {
		{ "functions in scope", "share", COLUMN_NUMBER, 0 },
		{ "functions in scope", "exact", COLUMN_NUMBER, 0 },
		{ "functions in scope", "not", COLUMN_NUMBER, 0 },
		{ "functions that ran", "exact", COLUMN_NUMBER, 0 },
		{ "functions that ran", "partial", COLUMN_NUMBER, 0 },
		{ "functions that ran", "none", COLUMN_NUMBER, 0 },
		{ "CPU time", "in exact", COLUMN_NUMBER, 0 },
		{ NULL, "library", COLUMN_NAME, 0 },
	};
	const struct profile *profile = text->profile;
	AUTO_FREE struct tally *tallies = prof_alloc(profile->library_count, sizeof *tallies);
	uint32_t count;
	AUTO_FREE uint32_t *order = libraries_ranked(text->selection, &count);
	struct table *table = table_new(columns, ARRAY_SIZE(columns));

	for (uint32_t i = 0; i < profile->function_count; i++)
		tallies[profile->functions[i].library].by_kind[profile->functions[i].counted] +=
		        function_is_active(&profile->functions[i]);
	for (uint32_t i = 0; i < profile->library_count; i++) {
		const struct prof_library *library = &profile->libraries[i];

		if (library->selected && !library->calls && !library->cpu_total_ns &&
		    (library->patched || library->unpatched))
			order[count++] = i;
	}

	size_t shown = rows_to_show(text, count, 0);
	for (size_t i = 0; i < shown; i++)
		add_library(text, table, &profile->libraries[order[i]], &tallies[order[i]]);
	page_heading(&text->page, "Coverage: which functions have every call counted");
	table_finish(table, &text->page);
	show_rest(text, count - shown, "library", "--all");
}

static bool is_exception(const struct prof_function *function)
{
	return function->counted != PROF_COUNTED_EXACT &&
	       (function->patch_failed || function_is_active(function));
}

/* Failures come before what a setting left out. */
static int compare_reasons(const void *left, const void *right)
{
	const struct prof_function *a = *(const struct prof_function *const *)left;
	const struct prof_function *b = *(const struct prof_function *const *)right;

	return a->patch_failed != b->patch_failed ? b->patch_failed - a->patch_failed
	                                          : strcmp(a->reason, b->reason);
}

/* Shows those of FUNCTIONS that have the same reason as EXAMPLE. */
static void show_reason(struct text *text, const struct prof_function *example, const uint32_t *functions,
                        uint32_t count)
{
	static const struct column columns[] = {
		{ NULL, "counted", COLUMN_TEXT, 0 },    { NULL, "calls", COLUMN_NUMBER, 0 },
		{ NULL, "CPU time", COLUMN_NUMBER, 0 }, { NULL, "library", COLUMN_TEXT, 1 },
		{ NULL, "function", COLUMN_NAME, 0 },
	};
	struct table *table = table_new(columns, ARRAY_SIZE(columns));
	bool all_by_default = example->patch_failed && !text->page.height;
	size_t limit = all_by_default || text->options->all_rows || text->options->rules.top
	                       ? rows_to_show(text, count, 0)
	                       : UNWATCHED_SHOWN;
	size_t matching = 0;

	for (uint32_t i = 0; i < count; i++) {
		const struct prof_function *function = &text->profile->functions[functions[i]];

		if (function->reason != example->reason || ++matching > limit)
			continue;
		table_row(table, STYLE_PLAIN);
		table_cell(table, 0, "%s", prof_counted_name(function->counted));
		table_figure(table, 1, function->calls ? count_cell(text, function->calls) : show_text("-"));
		table_figure(table, 2, cpu_cell(text, function->cpu_self_ns));
		table_cell(table, 3, "%s", library_label(text, functions[i]));
		name_cell(text, table, 4, functions[i]);
	}
	page_heading(&text->page, "Not exact, %s: %s", show_amount(matching, "function").text,
	             example->reason);
	table_finish(table, &text->page);
	show_rest(text, matching > limit ? matching - limit : 0, "function", "--all");
}

bool show_coverage(struct text *text)
{
	uint32_t count;
	AUTO_FREE uint32_t *functions =
	        functions_ranked_by(text, text->selection->sort, is_exception, &count);
	AUTO_FREE const struct prof_function **examples = NULL;
	size_t reasons = 0;

	show_shares(text);
	for (uint32_t i = 0; i < count; i++) {
		const struct prof_function *function = &text->profile->functions[functions[i]];
		size_t known = 0;

		while (known < reasons && examples[known]->reason != function->reason)
			known++;
		if (known == reasons)
			*PROF_APPEND(examples, reasons) = function;
	}
	if (reasons)
		qsort(examples, reasons, sizeof *examples, compare_reasons);
	else
		show_nothing(text, "There is no exception.");
	for (size_t i = 0; i < reasons; i++)
		show_reason(text, examples[i], functions, count);
	return true;
}
