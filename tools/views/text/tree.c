/* The calls from the top down: the sampled stacks merged, or where there are none, the counted arcs unfolded.
 */
#include "tools/views/text/sections.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libprof/query/arcs.h"
#include "libprof/util/memory.h"

static const double DEFAULT_MIN_PERCENT = 1;

enum {
	INDENT = 2,
	FIGURES_AND_NAME = 64, /* columns that a row needs beside its indent */
	DEPTH_MAX = SP_STACK_DEPTH_MAX,
};

struct branch {
	uint32_t function;
	uint32_t depth;
	bool only_child; /* of those shown */
	bool repeated;   /* its callees are shown further up */
	bool cut;
	uint64_t weight, self_ns;
	const struct prof_arc *arc; /* in a tree of arcs, unless it is a root */
};

struct tree {
	struct text *text;
	struct branch *branches; /* each followed by its descendants */
	size_t count;
	uint32_t deepest;
	uint64_t smallest; /* weight to show */
	bool pruned;
	bool *unfolded; /* by function, in a tree of arcs */
};

/* Context nodes of one function that share a row. */
struct bundle {
	const uint32_t *nodes;
	size_t count;
	uint64_t total_ns, self_ns;
};

static bool is_shown(struct tree *tree, uint32_t function, uint64_t weight)
{
	tree->pruned |= weight < tree->smallest;
	return weight >= tree->smallest && !tree->text->selection->ignored[function];
}

static void add_branch(struct tree *tree, struct branch branch)
{
	*PROF_APPEND(tree->branches, tree->count) = branch;
	tree->deepest = MAX(tree->deepest, branch.depth);
}

static int compare_nodes(const void *left, const void *right, void *context)
{
	const struct prof_context *nodes = context;

	return descending(nodes[*(const uint32_t *)right].function, nodes[*(const uint32_t *)left].function);
}

static int compare_bundles(const void *left, const void *right)
{
	const struct bundle *a = left, *b = right;

	return a->total_ns != b->total_ns ? descending(a->total_ns, b->total_ns)
	                                  : (a->nodes > b->nodes) - (a->nodes < b->nodes);
}

/* Returns the bundles of NODES that are to be shown, the largest first, to be freed. */
static struct bundle *make_bundles(struct tree *tree, uint32_t *nodes, size_t node_count, size_t *count)
{
	struct prof_context *contexts = tree->text->profile->contexts;
	struct bundle *bundles = prof_alloc(node_count, sizeof *bundles);

	*count = 0;
	qsort_r(nodes, node_count, sizeof *nodes, compare_nodes, contexts);
	for (size_t i = 0; i < node_count;) {
		uint32_t function = contexts[nodes[i]].function;
		struct bundle bundle = { .nodes = nodes + i };

		for (; i < node_count && contexts[nodes[i]].function == function; i++, bundle.count++) {
			bundle.total_ns += contexts[nodes[i]].total_ns;
			bundle.self_ns += contexts[nodes[i]].self_ns;
		}
		if (is_shown(tree, function, bundle.total_ns))
			bundles[(*count)++] = bundle;
	}
	qsort(bundles, *count, sizeof *bundles, compare_bundles);
	return bundles;
}

static void grow_from_contexts(struct tree *tree, uint32_t *nodes, size_t node_count, uint32_t depth)
{
	const struct prof_context *contexts = tree->text->profile->contexts;
	size_t count;

	if (node_count == 0 || depth > DEPTH_MAX)
		return;
	AUTO_FREE struct bundle *bundles = make_bundles(tree, nodes, node_count, &count);
	for (const struct bundle *bundle = bundles; bundle < bundles + count; bundle++) {
		AUTO_FREE uint32_t *children = NULL;
		size_t child_count = 0;

		add_branch(tree, (struct branch){ .function = contexts[bundle->nodes[0]].function,
		                                  .depth = depth,
		                                  .only_child = depth > 0 && count == 1,
		                                  .cut = contexts[bundle->nodes[0]].cut,
		                                  .weight = bundle->total_ns,
		                                  .self_ns = bundle->self_ns });
		for (size_t i = 0; i < bundle->count; i++) {
			for (uint32_t child = contexts[bundle->nodes[i]].first_child; child != PROF_NONE;
			     child = contexts[child].next_sibling)
				*PROF_APPEND(children, child_count) = child;
		}
		grow_from_contexts(tree, children, child_count, depth + 1);
	}
}

/* The roots are the outermost nodes that LIBRARY and --focus let pass. */
static void grow_from_samples(struct tree *tree)
{
	const struct profile *profile = tree->text->profile;
	AUTO_FREE bool *covered = prof_alloc(profile->context_count, sizeof *covered);
	AUTO_FREE uint32_t *roots = prof_alloc(profile->context_count, sizeof *roots);
	size_t count = 0;

	for (uint32_t i = 0; i < profile->context_count; i++) {
		const struct prof_context *node = &profile->contexts[i];

		covered[i] = node->parent != PROF_NONE && covered[node->parent];
		if (!covered[i] && selection_admits(tree->text->selection, node->function)) {
			roots[count++] = i;
			covered[i] = true;
		}
	}
	grow_from_contexts(tree, roots, count, 0);
}

/* Whether FUNCTION's weight covers all below it. One call may lead to millions, and an untimed one to hours.
 */
static bool is_weighed(const struct selection *selection, const struct prof_function *function)
{
	return selection->basis == SORT_CPU_SELF || function->callees.count == 0 ||
	       (selection->basis == SORT_WALL_SELF && function->wall_total.known);
}

static void unfold(struct tree *tree, struct branch branch)
{
	const struct profile *profile = tree->text->profile;
	struct prof_indexes arcs = profile->functions[branch.function].callees;

	branch.repeated = tree->unfolded[branch.function] && arcs.count > 0;
	add_branch(tree, branch);
	if (branch.repeated || branch.depth == DEPTH_MAX)
		return;
	tree->unfolded[branch.function] = true;

	AUTO_FREE uint32_t *order = arcs_by_weight(tree->text->selection, arcs);
	uint32_t count = 0;
	for (uint32_t i = 0; i < arcs.count; i++) {
		const struct prof_arc *arc = &profile->arcs[order[i]];

		bool weighed = is_weighed(tree->text->selection, &profile->functions[arc->callee]);

		if (is_shown(tree, arc->callee,
		             weighed ? arc_weight(tree->text->selection, arc) : UINT64_MAX))
			order[count++] = order[i];
	}
	for (uint32_t i = 0; i < count; i++) {
		const struct prof_arc *arc = &profile->arcs[order[i]];

		unfold(tree, (struct branch){ .function = arc->callee,
		                              .depth = branch.depth + 1,
		                              .only_child = count == 1,
		                              .weight = arc_weight(tree->text->selection, arc),
		                              .arc = arc });
	}
}

static bool has_admitted_caller(const struct selection *selection, uint32_t index)
{
	struct prof_indexes callers = selection->profile->functions[index].callers;

	for (uint32_t i = 0; i < callers.count; i++) {
		uint32_t caller = selection->profile->arcs[callers.at[i]].caller;

		if (caller != index && selection_admits(selection, caller))
			return true;
	}
	return false;
}

static void grow_from_arcs(struct tree *tree)
{
	const struct selection *selection = tree->text->selection;
	uint32_t count;
	AUTO_FREE uint32_t *functions =
	        functions_ranked_by(tree->text, total_key(selection), function_is_active, &count);
	AUTO_FREE bool *unfolded = prof_alloc(selection->profile->function_count, sizeof *unfolded);

	/* The second pass finds cycles that nothing in the selection leads into. */
	tree->unfolded = unfolded;
	for (int pass = 0; pass < 2; pass++) {
		for (uint32_t i = 0; i < count; i++) {
			const struct prof_function *function = &selection->profile->functions[functions[i]];
			uint64_t weight = total_weight(selection, function);
			bool is_root = pass ? function->cycle != PROF_NONE
			                    : !has_admitted_caller(selection, functions[i]);

			if (is_root && !unfolded[functions[i]] &&
			    is_shown(tree, functions[i],
			             is_weighed(selection, function) ? weight : UINT64_MAX))
				unfold(tree, (struct branch){ .function = functions[i], .weight = weight });
		}
	}
	tree->unfolded = NULL;
}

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
static void print_tree(const struct tree *tree, bool sampled, bool compact, size_t shown)
{
	static const struct column columns[COLUMNS] = {
		[SHARE] = { NULL, "share", COLUMN_NUMBER, 0 },
		[CPU_TOTAL] = { "CPU, sampled", "total", COLUMN_NUMBER, 0 },
		[CPU_SELF] = { "CPU, sampled", "self", COLUMN_NUMBER, 0 },
		[WALL] = { "wall", "total", COLUMN_NUMBER, 0 },
		[CALLS] = { "counted", "calls", COLUMN_NUMBER, 0 },
		[LIBRARY] = { NULL, "library", COLUMN_TEXT, 2 },
		[NAME] = { NULL, "function", COLUMN_NAME, 0 },
	};
	struct text *text = tree->text;
	struct table *table = table_new(columns, COLUMNS);
	AUTO_FREE size_t *indents = prof_alloc(tree->deepest + 1, sizeof *indents);
	uint64_t whole = sampled ? text->profile->cpu_ns : text->selection->whole;

	for (size_t i = 0; i < shown; i++) {
		const struct branch *branch = &tree->branches[i];
		AUTO_FREE char *label = function_label(text, branch->function);
		bool chained = compact && branch->only_child;

		indents[branch->depth] =
		        branch->depth == 0 ? 0 : indents[branch->depth - 1] + (chained ? 0 : INDENT);
		table_row(table, STYLE_PLAIN);
		table_indent(table, indents[branch->depth]);
		if (branch->weight)
			table_figure(table, SHARE, show_share(branch->weight, whole));
		if (sampled) {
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
	const struct options *options = text->options;
	bool sampled = text->profile->has_stacks && text->selection->basis == SORT_CPU_SELF;
	double min_percent = options->rules.min_percent > 0 || options->all_rows ? options->rules.min_percent
	                                                                         : DEFAULT_MIN_PERCENT;
	struct tree tree = { .text = text,
		             .smallest = (uint64_t)((double)text->selection->whole * min_percent / 100) };

	if (sampled)
		grow_from_samples(&tree);
	else
		grow_from_arcs(&tree);

	bool compact = text->page.cuts_names && tree.deepest * INDENT + FIGURES_AND_NAME > text->page.width;
	size_t shown = options->rules.top ? MIN(options->rules.top, tree.count) : tree.count;
	page_heading(&text->page, "Call tree, from %s", sampled ? "the sampled stacks" : "the counted calls");
	print_tree(&tree, sampled, compact, shown);
	if (tree.count == 0)
		show_nothing(text, "No function is left to show.");
	show_rest(text, tree.count - shown, "row", "--all");
	if (compact)
		page_paragraph(&text->page, STYLE_FAINT, "",
		               "A row with > is called by the row just above it.");
	if (!sampled)
		page_paragraph(&text->page, STYLE_FAINT, "",
		               "A row holds all calls from its parent, however that was reached.");
	if (tree.pruned)
		page_paragraph(&text->page, STYLE_FAINT, "",
		               "Branches under %g%% are left out; --min-percent or --all changes that.",
		               min_percent);
	free(tree.branches);
	return true;
}
