/* The call graph in gprof's layout: an entry for each function, with its callers above and its callees below.
 */
#include "tools/views/text/sections.h"

#include <stdlib.h>
#include <sys/param.h>

#include "libprof/query/arcs.h"
#include "libprof/util/memory.h"

enum {
	NARROW_COLUMNS = 100,
	FEW_CALLS = 100000,
};

enum {
	INDEX,
	SHARE,
	CPU_SELF,
	CPU_CHILDREN,
	CPU_TOTAL,
	WALL_SELF,
	WALL_TOTAL,
	CALLS,
	LIBRARY,
	NAME,
	COLUMNS
};

static const struct column columns[COLUMNS] = {
	[INDEX] = { NULL, "index", COLUMN_TEXT, 0 },
	[SHARE] = { NULL, "share", COLUMN_NUMBER, 2 },
	[CPU_SELF] = { "CPU, sampled", "self", COLUMN_NUMBER, 0 },
	[CPU_CHILDREN] = { "CPU, sampled", "children", COLUMN_NUMBER, 5 },
	[CPU_TOTAL] = { "CPU, sampled", "total", COLUMN_NUMBER, 0 },
	[WALL_SELF] = { "wall", "self", COLUMN_NUMBER, 4 },
	[WALL_TOTAL] = { "wall", "total", COLUMN_NUMBER, 0 },
	[CALLS] = { "counted", "calls", COLUMN_NUMBER, 0 },
	[LIBRARY] = { NULL, "library", COLUMN_TEXT, 6 },
	[NAME] = { NULL, "name", COLUMN_NAME, 0 },
};

/* A function, or a cycle as a whole. */
struct entry {
	uint32_t function, cycle; /* one is PROF_NONE */
};

struct graph {
	struct text *text;
	struct table *table;
	struct entry *entries; /* entry i has the index i + 1 */
	uint32_t entry_count;
	uint32_t *index_of; /* by function; 0 if it has no entry */
};

static bool is_narrow(const struct graph *graph)
{
	return graph->text->page.width < NARROW_COLUMNS;
}

static size_t arc_indent(const struct graph *graph)
{
	return is_narrow(graph) ? 2 : 4;
}

static void put_name(struct graph *graph, uint32_t index, bool is_entry, const char *remark)
{
	struct text *text = graph->text;
	uint32_t cycle = text->profile->functions[index].cycle;
	AUTO_FREE char *label = function_label(text, index);
	bool tagged = cycle != PROF_NONE;
	struct figure tag = tagged ? show_text(" <cycle %u>", cycle + 1) : (struct figure){ "" };
	struct figure number =
	        graph->index_of[index] ? show_text(" [%u]", graph->index_of[index]) : (struct figure){ "" };

	table_cell(graph->table, LIBRARY, "%s", library_label(text, index));
	/* On a narrow page the tag would crowd out the name, so only the function's own entry has it. */
	table_cell(graph->table, NAME, "%s%s%s", label, is_narrow(graph) ? "" : tag.text, number.text);
	if (is_narrow(graph) && is_entry && tagged)
		table_note(graph->table, "%s%s%s", tag.text + 1, *remark ? " " : "", remark);
	else
		table_note(graph->table, "%s", remark);
}

static void add_arc(struct graph *graph, const struct prof_arc *arc, uint32_t other)
{
	struct text *text = graph->text;
	const struct prof_function *callee = &text->profile->functions[arc->callee];
	struct figure calls = arc_calls_cell(text, arc);
	uint64_t all_calls = callee->calls - MIN(callee->calls, callee->self_calls);

	table_row(graph->table, STYLE_PLAIN);
	table_indent(graph->table, arc_indent(graph));
	table_figure(graph->table, CPU_TOTAL, inherited_cpu_cell(text, arc->cpu_ns));
	table_figure(graph->table, WALL_TOTAL, wall_cell(text, arc->wall));
	/* On a narrow page two long counts would leave no room for the name. */
	if (arc->calls && (!is_narrow(graph) || text->profile->calls < FEW_CALLS))
		calls = show_text("%s/%s", calls.text, count_cell(text, all_calls).text);
	table_figure(graph->table, CALLS, calls);
	if (arc->tail_call)
		text->marks |= MARK_TAIL_CALL;
	put_name(graph, other, false, arc->tail_call ? "(tail)" : "");
}

/* Callers are listed with the heaviest last, so that it stands next to the entry, as the heaviest callee
 * does. */
static void add_arcs(struct graph *graph, struct prof_indexes arcs, bool callers)
{
	const struct text *text = graph->text;
	AUTO_FREE uint32_t *order = arcs_by_weight(text->selection, arcs);
	uint32_t count = 0;

	for (uint32_t i = 0; i < arcs.count; i++) {
		const struct prof_arc *arc = &text->profile->arcs[order[i]];

		if (arc->caller != arc->callee &&
		    !text->selection->ignored[callers ? arc->caller : arc->callee])
			order[count++] = order[i];
	}

	for (uint32_t i = 0; i < count; i++) {
		const struct prof_arc *arc = &text->profile->arcs[order[callers ? count - 1 - i : i]];

		add_arc(graph, arc, callers ? arc->caller : arc->callee);
	}
}

/* FIGURES' self_calls are shown apart from its other calls, as gprof does. */
static void add_figures(struct graph *graph, const struct prof_function *figures, enum style style)
{
	struct text *text = graph->text;
	uint64_t recursive = MIN(figures->calls, figures->self_calls);
	struct figure calls = calls_cell(text, figures->counted, figures->calls - recursive);

	if (recursive) {
		calls = show_text("%s+%s", calls.text, count_cell(text, recursive).text);
		text->marks |= MARK_RECURSIVE;
	}
	table_row(graph->table, style);
	table_figure(graph->table, CPU_SELF, cpu_cell(text, figures->cpu_self_ns));
	table_figure(graph->table, CPU_CHILDREN,
	             inherited_cpu_cell(text, figures->cpu_total_ns -
	                                              MIN(figures->cpu_total_ns, figures->cpu_self_ns)));
	table_figure(graph->table, CPU_TOTAL, cpu_total_cell(text, figures));
	table_figure(graph->table, WALL_SELF, wall_cell(text, figures->wall_self));
	table_figure(graph->table, WALL_TOTAL, wall_cell(text, figures->wall_total));
	table_figure(graph->table, CALLS, calls);
}

static void add_main_line(struct graph *graph, const struct prof_function *figures, uint32_t number)
{
	const struct selection *selection = graph->text->selection;

	add_figures(graph, figures, STYLE_BOLD);
	table_cell(graph->table, INDEX, "[%u]", number);
	if (selection->basis != SORT_WALL_SELF || figures->wall_total.known)
		table_figure(graph->table, SHARE,
		             show_share(total_weight(selection, figures), selection->whole));
}

static void add_function_entry(struct graph *graph, uint32_t index)
{
	const struct prof_function *function = &graph->text->profile->functions[index];

	if (function->callers.count == 0) {
		table_row(graph->table, STYLE_FAINT);
		table_indent(graph->table, arc_indent(graph));
		table_cell(graph->table, NAME, "<spontaneous>");
	}
	add_arcs(graph, function->callers, true);
	add_main_line(graph, function, graph->index_of[index]);
	put_name(graph, index, true, function_place(graph->text, index));
	add_arcs(graph, function->callees, false);
}

static struct prof_function cycle_figures(const struct profile *profile, const struct prof_cycle *cycle)
{
	struct prof_function figures = {
		.counted = PROF_COUNTED_EXACT,
		.calls = cycle->calls + cycle->internal_calls,
		.self_calls = cycle->internal_calls,
		.wall_total = cycle->wall_total,
		.wall_self = cycle->wall_self,
		.cpu_self_ns = cycle->cpu_self_ns,
		.cpu_total_ns = cycle->cpu_total_ns,
	};

	for (uint32_t i = 0; i < cycle->members.count; i++) {
		if (profile->functions[cycle->members.at[i]].counted != PROF_COUNTED_EXACT)
			figures.counted = PROF_COUNTED_PARTIAL;
	}
	return figures;
}

static void add_cycle_entry(struct graph *graph, uint32_t index, uint32_t number)
{
	const struct text *text = graph->text;
	const struct prof_cycle *cycle = &text->profile->cycles[index];
	struct prof_function figures = cycle_figures(text->profile, cycle);
	AUTO_FREE uint32_t *members = prof_alloc(cycle->members.count, sizeof *members);

	add_main_line(graph, &figures, number);
	table_cell(graph->table, NAME, "<cycle %u as a whole> [%u]", index + 1, number);
	for (uint32_t i = 0; i < cycle->members.count; i++)
		members[i] = cycle->members.at[i];
	selection_sort(text->selection, text->selection->basis, members, cycle->members.count);
	for (uint32_t i = 0; i < cycle->members.count; i++) {
		add_figures(graph, &text->profile->functions[members[i]], STYLE_PLAIN);
		table_indent(graph->table, arc_indent(graph));
		put_name(graph, members[i], false, "");
	}
}

/* The graph runs from the top down. A cycle's entry comes before that of its first member. Returns how many
 * functions were left out. */
static size_t choose_entries(struct graph *graph)
{
	const struct text *text = graph->text;
	const struct profile *profile = text->profile;
	uint32_t count;
	AUTO_FREE uint32_t *functions =
	        functions_ranked_by(text, total_key(text->selection), function_is_active, &count);
	AUTO_FREE bool *cycle_seen = prof_alloc(profile->cycle_count, sizeof *cycle_seen);
	size_t shown = rows_to_show(text, count, 0);

	graph->entries = prof_alloc(shown + profile->cycle_count, sizeof *graph->entries);
	graph->index_of = prof_alloc(profile->function_count, sizeof *graph->index_of);
	for (size_t i = 0; i < shown; i++) {
		uint32_t cycle = profile->functions[functions[i]].cycle;

		if (cycle != PROF_NONE && !cycle_seen[cycle]) {
			graph->entries[graph->entry_count++] = (struct entry){ PROF_NONE, cycle };
			cycle_seen[cycle] = true;
		}
		graph->entries[graph->entry_count++] = (struct entry){ functions[i], PROF_NONE };
		graph->index_of[functions[i]] = graph->entry_count;
	}
	return count - shown;
}

static void show_index(const struct graph *graph)
{
	static const struct column index_columns[] = {
		{ NULL, "index", COLUMN_NUMBER, 0 },
		{ NULL, "name", COLUMN_NAME, 0 },
	};
	struct text *text = graph->text;
	struct table *table = table_new(index_columns, ARRAY_SIZE(index_columns));
	AUTO_FREE uint32_t *functions = prof_alloc(graph->entry_count, sizeof *functions);
	uint32_t count = 0;

	for (uint32_t i = 0; i < graph->entry_count; i++) {
		if (graph->entries[i].function != PROF_NONE)
			functions[count++] = graph->entries[i].function;
	}
	selection_sort(text->selection, SORT_NAME, functions, count);
	for (uint32_t i = 0; i < count; i++) {
		AUTO_FREE char *label = function_label(text, functions[i]);

		table_row(table, STYLE_PLAIN);
		table_cell(table, 0, "[%u]", graph->index_of[functions[i]]);
		table_cell(table, 1, "%s", label);
	}
	for (uint32_t i = 0; i < graph->entry_count; i++) {
		if (graph->entries[i].cycle == PROF_NONE)
			continue;
		table_row(table, STYLE_PLAIN);
		table_cell(table, 0, "[%u]", i + 1);
		table_cell(table, 1, "<cycle %u>", graph->entries[i].cycle + 1);
	}
	page_heading(&text->page, "Index by function name");
	table_finish(table, &text->page);
}

bool show_graph(struct text *text)
{
	struct graph graph = { .text = text, .table = table_new(columns, COLUMNS) };
	size_t left_out = choose_entries(&graph);

	for (uint32_t i = 0; i < graph.entry_count; i++) {
		if (i > 0)
			table_rule(graph.table);
		if (graph.entries[i].cycle == PROF_NONE)
			add_function_entry(&graph, graph.entries[i].function);
		else
			add_cycle_entry(&graph, graph.entries[i].cycle, i + 1);
	}
	page_heading(&text->page, "Call graph: callers above each function, callees below");
	table_finish(graph.table, &text->page);
	if (graph.entry_count && text->profile->cpu_ns && !text->profile->has_stacks)
		page_paragraph(&text->page, STYLE_FAINT, "",
		               "This file has no stacks: time is shared out among callers by their calls, as "
		               "in gprof.");
	show_rest(text, left_out, "entry", "-q");
	if (graph.entry_count)
		show_index(&graph);
	free(graph.entries);
	free(graph.index_of);
	return true;
}
