/* Lists of arcs: the call pairs, and the callers or callees of one function. */
#include "tools/views/text/sections.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libprof/query/arcs.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	MATCHES_SHOWN = 5
};

static uint64_t pair_value(const struct prof_arc *arc, enum sort_key key)
{
	struct prof_function figures = { .calls = arc->calls,
		                         .wall_total = arc->wall,
		                         .wall_self = arc->wall,
		                         .cpu_total_ns = arc->cpu_ns,
		                         .cpu_self_ns = arc->cpu_ns };

	return sort_value(&figures, key);
}

static int compare_pairs(const void *left, const void *right, void *context)
{
	const struct text *text = context;
	const struct prof_function *functions = text->profile->functions;
	const struct prof_arc *a = &text->profile->arcs[*(const uint32_t *)left],
	                      *b = &text->profile->arcs[*(const uint32_t *)right];
	enum sort_key key = text->options->rules.sort;
	int order = 0;

	if (key == SORT_NAME)
		order = strcmp(functions[a->caller].short_name, functions[b->caller].short_name);
	else if (key != SORT_DEFAULT)
		order = descending(pair_value(a, key), pair_value(b, key));
	if (!order)
		order = a->calls != b->calls ? descending(a->calls, b->calls) : (a > b) - (a < b);
	return text->options->rules.reverse ? -order : order;
}

static bool is_pair(const struct text *text, const struct prof_arc *arc)
{
	const struct selection *selection = text->selection;

	return arc->calls &&
	       (selection_admits(selection, arc->caller) || selection_admits(selection, arc->callee)) &&
	       !selection->ignored[arc->caller] && !selection->ignored[arc->callee] &&
	       percent_of(arc->calls, text->profile->calls) >= text->options->rules.min_percent;
}

/* The first three columns are sprof's. */
bool show_pairs(struct text *text)
{
	enum {
		CALLER,
		CALLEE,
		CALLS,
		WALL,
		REMARK
	};
	static const struct column columns[] = {
		[CALLER] = { NULL, "caller", COLUMN_TEXT, 0 },
		[CALLEE] = { NULL, "callee", COLUMN_TEXT, 0 },
		[CALLS] = { NULL, "calls", COLUMN_NUMBER, 0 },
		[WALL] = { NULL, "wall time", COLUMN_NUMBER, 1 },
		[REMARK] = { NULL, "", COLUMN_NAME, 0 },
	};
	const struct profile *profile = text->profile;
	AUTO_FREE uint32_t *order = prof_alloc(profile->arc_count, sizeof *order);
	struct table *table = table_new(columns, ARRAY_SIZE(columns));
	uint32_t count = 0;

	for (uint32_t i = 0; i < profile->arc_count; i++) {
		if (is_pair(text, &profile->arcs[i]))
			order[count++] = i;
	}
	qsort_r(order, count, sizeof *order, compare_pairs, text);

	size_t shown = rows_to_show(text, count, 0);
	for (size_t i = 0; i < shown; i++) {
		const struct prof_arc *arc = &profile->arcs[order[i]];
		AUTO_FREE char *caller = function_label(text, arc->caller);
		AUTO_FREE char *callee = function_label(text, arc->callee);

		table_row(table, STYLE_PLAIN);
		table_cell(table, CALLER, "%s", caller);
		table_cell(table, CALLEE, "%s", callee);
		table_figure(table, CALLS, arc_calls_cell(text, arc));
		table_figure(table, WALL, wall_cell(text, arc->wall));
		table_cell(table, REMARK, "%s", arc->tail_call ? "(tail)" : "");
		if (arc->tail_call)
			text->marks |= MARK_TAIL_CALL;
	}
	page_heading(&text->page, "Call pairs");
	table_finish(table, &text->page);
	if (count == 0)
		show_nothing(text, "No call was counted; --coverage says why.");
	show_rest(text, count - shown, "pair", "--all");
	return true;
}

enum {
	BAR,
	SHARE,
	CPU,
	WALL,
	PER_CALL,
	CALLS,
	LIBRARY,
	NAME,
	COLUMNS
};

/* WHOLE is the weight of the function whose neighbours are listed. */
static void add_neighbour(struct text *text, struct table *table, const struct prof_arc *arc, uint64_t whole)
{
	struct prof_function figures = { .calls = arc->calls, .wall_total = arc->wall };
	uint64_t weight = arc_weight(text->selection, arc);

	table_row(table, STYLE_PLAIN);
	if (whole) {
		bar_cell(text, table, BAR, weight, whole);
		table_figure(table, SHARE, show_share(weight, whole));
	}
	table_figure(table, CPU, inherited_cpu_cell(text, arc->cpu_ns));
	table_figure(table, WALL, wall_cell(text, arc->wall));
	table_figure(table, PER_CALL, wall_cell(text, time_per_call(&figures)));
}

static void describe_function(struct text *text, uint32_t index)
{
	const struct prof_function *function = &text->profile->functions[index];
	struct figure calls = show_text("calls not counted"), cpu = { "" }, wall = { "" };

	if (function->counted != PROF_COUNTED_NONE)
		calls = show_text("%s%s", function->counted == PROF_COUNTED_EXACT ? "" : "at least ",
		                  show_amount(function->calls, "call").text);
	if (text->profile->cpu_ns)
		cpu = show_text(", %s CPU time", show_duration(function->cpu_total_ns).text);
	if (function->wall_total.known)
		wall = show_text(", %s wall time", wall_cell(text, function->wall_total).text);
	page_paragraph(&text->page, STYLE_PLAIN, "", "In %s: %s%s%s",
	               text->profile->libraries[function->library].name, calls.text, cpu.text, wall.text);
}

static void show_neighbours_of(struct text *text, uint32_t index, bool callers)
{
	const struct column columns[COLUMNS] = {
		[BAR] = { NULL, "", COLUMN_BAR, 3 },
		[SHARE] = { NULL, "share", COLUMN_NUMBER, 0 },
		[CPU] = { "sampled", "CPU time", COLUMN_NUMBER, 0 },
		[WALL] = { WALL_GROUP, "total", COLUMN_NUMBER, 0 },
		[PER_CALL] = { WALL_GROUP, "per call", COLUMN_NUMBER, 1 },
		[CALLS] = { "counted", "calls", COLUMN_NUMBER, 0 },
		[LIBRARY] = { NULL, "library", COLUMN_TEXT, 2 },
		[NAME] = { NULL, callers ? "caller" : "callee", COLUMN_NAME, 0 },
	};
	const struct selection *selection = text->selection;
	const struct prof_function *function = &text->profile->functions[index];
	struct prof_indexes arcs = callers ? function->callers : function->callees;
	AUTO_FREE uint32_t *order = arcs_by_weight(selection, arcs);
	AUTO_FREE char *label = function_label(text, index);
	const char *place = function_place(text, index);
	struct table *table = table_new(columns, COLUMNS);
	size_t shown = rows_to_show(text, arcs.count, 0);
	uint64_t whole = callers || selection->basis != SORT_CALLS ? total_weight(selection, function) : 0;

	page_heading(&text->page, "%s of %s%s%s", callers ? "Callers" : "Callees", label, *place ? " " : "",
	             place);
	describe_function(text, index);
	if (!callers && whole) {
		add_neighbour(
		        text, table,
		        &(struct prof_arc){ .cpu_ns = function->cpu_self_ns, .wall = function->wall_self },
		        whole);
		table_cell(table, NAME, "(its own code)");
	}
	for (size_t i = 0; i < shown; i++) {
		const struct prof_arc *arc = &text->profile->arcs[order[i]];
		uint32_t other = callers ? arc->caller : arc->callee;

		add_neighbour(text, table, arc, other == index ? 0 : whole);
		table_figure(table, CALLS, arc_calls_cell(text, arc));
		table_cell(table, LIBRARY, "%s", library_label(text, other));
		name_cell(text, table, NAME, other);
		if (arc->tail_call || other == index)
			table_note(table, "%s", arc->tail_call ? "(tail)" : "(recursive)");
		if (arc->tail_call)
			text->marks |= MARK_TAIL_CALL;
	}
	table_finish(table, &text->page);
	if (arcs.count == 0)
		show_nothing(text, "No %s was counted or seen in a sample.", columns[NAME].title);
	show_rest(text, arcs.count - shown, columns[NAME].title, "--all");
}

static void show_neighbours(struct text *text, const char *pattern, bool callers)
{
	uint32_t count;
	AUTO_FREE uint32_t *functions = find_functions(text, pattern, &count);
	uint32_t shown = text->options->all_rows ? count : MIN(count, MATCHES_SHOWN);

	for (uint32_t i = 0; i < shown; i++)
		show_neighbours_of(text, functions[i], callers);
	if (shown < count)
		page_gap(&text->page);
	show_rest(text, count - shown, "matching function", "--all");
}

bool show_callers(struct text *text)
{
	for (size_t i = 0; i < text->options->callers_of.count; i++)
		show_neighbours(text, text->options->callers_of.at[i], true);
	return true;
}

bool show_callees(struct text *text)
{
	for (size_t i = 0; i < text->options->callees_of.count; i++)
		show_neighbours(text, text->options->callees_of.at[i], false);
	return true;
}
