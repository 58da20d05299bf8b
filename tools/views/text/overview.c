/* The first screen: the answer in words, then one table with the columns that matter for this run. */
#include "tools/views/text/sections.h"

#include <inttypes.h>
#include <stdlib.h>

#include "libprof/query/answer.h"
#include "libprof/query/arcs.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	ROWS = 10,
	TELLING_PERCENT = 2, /* of the whole: a column that differs from another by less is left out */
};

enum {
	SHARE,
	TIME,
	TOTAL,
	WAITING,
	CALLS,
	LIBRARY,
	NAME,
	COLUMNS
};

struct rows {
	uint32_t *at;
	size_t count;
	size_t left_out;
};

static bool is_among(const struct rows *rows, uint32_t function)
{
	for (size_t i = 0; i < rows->count; i++)
		if (rows->at[i] == function)
			return true;
	return false;
}

static void add_waiters(struct rows *rows, const struct answer *answer)
{
	for (size_t i = 0; i < answer->waiter_count; i++)
		if (!is_among(rows, answer->waiters[i].function))
			rows->at[rows->count++] = answer->waiters[i].function;
}

/* The top functions, and before or after them those that wait. */
static struct rows choose_rows(const struct text *text, const struct answer *answer)
{
	bool fills_screen = text->options->action == ACTION_WATCH && text->page.height;
	size_t shown = rows_to_show(text, answer->count,
	                            fills_screen ? text->page.height : ROWS - answer->waiter_count);
	struct rows rows = { prof_alloc(shown + answer->waiter_count, sizeof *rows.at), 0, 0 };

	if (answer->mostly_waits)
		add_waiters(&rows, answer);
	for (size_t i = 0; i < answer->count; i++) {
		bool waits = answer_waiter(answer, answer->functions[i]);

		if (i < shown && !(waits && answer->mostly_waits))
			rows.at[rows.count++] = answer->functions[i];
		rows.left_out += i >= shown && !waits;
	}
	add_waiters(&rows, answer);
	return rows;
}

/* On a screen, a function with no symbol keeps to one line by leaving out the library that the answer named.
 */
static void add_name(struct text *text, struct table *table, const struct answer *answer, uint32_t index)
{
	const struct prof_function *functions = text->profile->functions;
	const char *place = function_place(text, index);

	if (text->page.cuts_names && *place && !functions[index].symbol && answer->top != PROF_NONE &&
	    functions[index].library == functions[answer->top].library)
		table_cell(table, NAME, "+0x%" PRIx64 " %s", functions[index].address, place);
	else
		name_cell(text, table, NAME, index);
}

static void add_row(struct text *text, struct table *table, const struct answer *answer, uint32_t index,
                    const bool *wanted)
{
	const struct prof_function *function = &text->profile->functions[index];
	const struct waiter *waiter = answer_waiter(answer, index);
	uint64_t value = sort_value(function, answer->key);
	bool by_wall = answer->key == SORT_WALL_SELF;

	table_row(table, STYLE_PLAIN);
	table_figure(table, SHARE, show_share(value, text->selection->whole));
	if (answer->key != SORT_CALLS)
		table_figure(table, TIME,
		             by_wall ? wall_cell(text, function->wall_self) : cpu_cell(text, value));
	if (wanted[TOTAL])
		table_figure(table, TOTAL,
		             by_wall ? wall_cell(text, function->wall_total)
		                     : cpu_total_cell(text, function));
	if (waiter)
		table_figure(table, WAITING, wall_cell(text, waiter->all_time));
	if (function->counted != PROF_COUNTED_NONE)
		table_figure(table, CALLS, calls_cell(text, function->counted, function->calls));
	if (wanted[LIBRARY])
		table_cell(table, LIBRARY, "%s", text->profile->libraries[function->library].name);
	add_name(text, table, answer, index);
}

static void show_functions(struct text *text, const struct answer *answer)
{
	const struct profile *profile = text->profile;
	const struct column columns[COLUMNS] = {
		[SHARE] = { NULL, "share", COLUMN_NUMBER, 0 },
		[TIME] = { NULL, answer->key == SORT_WALL_SELF ? "wall time" : "CPU time", COLUMN_NUMBER, 0 },
		[TOTAL] = { NULL, "with callees", COLUMN_NUMBER, 1 },
		[WAITING] = { NULL, profile->has_waits ? "blocked" : "off CPU", COLUMN_NUMBER, 0 },
		[CALLS] = { NULL, "calls", COLUMN_NUMBER, 0 },
		[LIBRARY] = { NULL, "library", COLUMN_TEXT, 2 },
		[NAME] = { NULL, "function", COLUMN_NAME, 0 },
	};
	struct rows rows = choose_rows(text, answer);
	struct table *table = table_new(columns, COLUMNS);
	bool wanted[COLUMNS] = { false };

	for (size_t i = 0; i < rows.count; i++) {
		const struct prof_function *function = &profile->functions[rows.at[i]];
		uint64_t below =
		        u64_sub(total_weight(text->selection, function), sort_value(function, answer->key));

		wanted[TOTAL] |= percent_of(below, text->selection->whole) >= TELLING_PERCENT;
		wanted[LIBRARY] |= function->library != profile->functions[rows.at[0]].library;
	}
	page_heading(&text->page, "Top functions%s",
	             answer->key == SORT_CPU_CHARGED ? ", each with its calls into the C and C++ runtime"
	                                             : "");
	for (size_t i = 0; i < rows.count; i++)
		add_row(text, table, answer, rows.at[i], wanted);
	table_finish(table, &text->page);
	if (!rows.count)
		show_nothing(text, text->selection->narrowed
		                           ? "No function is left to show."
		                           : "None of the program's was called or sampled.");
	show_rest(text, rows.left_out, "function", "-p");
	free(rows.at);
}

void show_overview(struct text *text)
{
	const struct options *options = text->options;

	page_gap(&text->page);
	/* Whoever chooses an order is after the table that has all columns. */
	if (options->rules.sort != SORT_DEFAULT || options->rules.reverse ||
	    options->rules.measure != PROF_MEASURE_CPU) {
		show_library_shares(text);
		show_flat(text);
		return;
	}

	struct answer answer =
	        answer_find(text->selection, options->rules.min_percent, &options->load.search);

	show_answer(text, &answer);
	if (options->action == ACTION_REPORT)
		show_next_command(text, &answer);
	if (answer.mostly_waits && text->profile->has_waits)
		show_waiting(text);
	else if (text->profile->ranks > 1)
		show_ranks(text);
	else
		show_functions(text, &answer);
	if (options->action == ACTION_REPORT)
		show_hints(text);
	answer_free(&answer);
}
