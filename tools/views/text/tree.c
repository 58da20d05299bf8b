/* The call tree. */
#include "tools/views/text/sections.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libprof/query/call-tree.h"
#include "libprof/util/memory.h"

static const double DEFAULT_MIN_PERCENT = 1;

enum {
	INDENT = 2,
	FIGURES_AND_NAME = 64, /* columns that a row needs beside its indent */
};

enum {
	SHARE,
	CPU_TOTAL,
	CPU_SELF,
	WALL,
	CALLS,
	LIBRARY,
	NAME,
	COLUMNS
};

static void add_counted_figures(struct text *text, struct table *table, const struct branch *branch)
{
	const struct prof_function *function = &text->profile->functions[branch->function];
	const struct prof_arc *arc = branch->arc;

	table_figure(table, CPU_TOTAL,
	             arc ? inherited_cpu_cell(text, arc->cpu_ns) : cpu_total_cell(text, function));
	table_figure(table, WALL, wall_cell(text, arc ? arc->wall : function->wall_total));
	table_figure(table, CALLS,
	             arc ? arc_calls_cell(text, arc) : calls_cell(text, function->counted, function->calls));
}

/* With COMPACT, an only child stays under its parent, so that deep stacks leave room for names. */
static void print_tree(struct text *text, const struct call_tree *tree, bool compact, size_t shown)
{
	static const char *const groups[PROF_MEASURES] = { "CPU, sampled", "blocked", "wall, estimated" };
	const char *group = groups[text->selection->measure];
	const struct column columns[COLUMNS] = {
		[SHARE] = { NULL, "share", COLUMN_NUMBER, 0 },
		[CPU_TOTAL] = { group, "total", COLUMN_NUMBER, 0 },
		[CPU_SELF] = { group, "self", COLUMN_NUMBER, 0 },
		[WALL] = { "wall", "total", COLUMN_NUMBER, 0 },
		[CALLS] = { "counted", "calls", COLUMN_NUMBER, 0 },
		[LIBRARY] = { NULL, "library", COLUMN_TEXT, 2 },
		[NAME] = { NULL, "function", COLUMN_NAME, 0 },
	};
	struct table *table = table_new(columns, COLUMNS);
	AUTO_FREE size_t *indents = prof_alloc(tree->deepest + 1, sizeof *indents);

	for (size_t i = 0; i < shown; i++) {
		const struct branch *branch = &tree->branches[i];
		AUTO_FREE char *label = function_label(text, branch->function);
		bool chained = compact && branch->only_child;

		indents[branch->depth] =
		        branch->depth == 0 ? 0 : indents[branch->depth - 1] + (chained ? 0 : INDENT);
		table_row(table, STYLE_PLAIN);
		table_indent(table, indents[branch->depth]);
		if (branch->weight)
			table_figure(table, SHARE, show_share(branch->weight, tree->whole));
		if (tree->from_stacks) {
			table_figure(table, CPU_TOTAL, show_duration(branch->weight));
			table_cell(table, CPU_SELF, "%s",
			           branch->self_ns ? show_duration(branch->self_ns).text : "");
		} else {
			add_counted_figures(text, table, branch);
		}
		if (!compact)
			table_cell(table, LIBRARY, "%s", library_label(text, branch->function));
		table_cell(table, NAME, "%s%s", chained ? "> " : "", label);
		table_note(table, "%s",
		           branch->cut        ? "(stack cut short)"
		           : branch->repeated ? "(see above)"
		                              : "");
	}
	table_finish(table, &text->page);
}

bool show_tree(struct text *text)
{
	static const char *const sources[PROF_MEASURES] = { "the sampled stacks", "the stacks of waits",
		                                            "the stacks of samples and waits" };
	const struct options *options = text->options;
	double min_percent = options->rules.min_percent > 0 || options->all_rows ? options->rules.min_percent
	                                                                         : DEFAULT_MIN_PERCENT;
	struct call_tree tree = call_tree_make(text->selection, min_percent, options->rules.reverse);
	bool compact = text->page.cuts_names && tree.deepest * INDENT + FIGURES_AND_NAME > text->page.width;
	size_t shown = options->rules.top ? MIN(options->rules.top, tree.count) : tree.count;

	page_heading(&text->page, "Call tree%s, from %s", tree.upwards ? " from the leaves up" : "",
	             tree.from_stacks ? sources[text->selection->measure] : "the counted calls");
	print_tree(text, &tree, compact, shown);
	if (tree.count == 0)
		show_nothing(text, "No function is left to show.");
	show_rest(text, tree.count - shown, "row", "--all");
	if (compact)
		page_paragraph(&text->page, STYLE_FAINT, "", "A row with > %s the row just above it.",
		               tree.upwards ? "calls" : "is called by");
	if (!tree.from_stacks)
		page_paragraph(&text->page, STYLE_FAINT, "", "%s",
		               tree.upwards
		                       ? "A row holds all its calls to its parent, whatever that did next."
		                       : "A row holds all calls from its parent, however that was reached.");
	if (text->selection->measure != PROF_MEASURE_CPU)
		show_unseen_waits(text);
	if (tree.pruned)
		page_paragraph(&text->page, STYLE_FAINT, "",
		               "Branches under %g%% are left out; --min-percent or --all changes that.",
		               min_percent);
	free(tree.branches);
	return true;
}
