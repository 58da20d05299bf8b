#include "libprof/query/call-tree.h"

#include <stdlib.h>
#include <sys/param.h>

#include "libprof/query/arcs.h"
#include "libprof/util/memory.h"

enum {
	DEPTH_MAX = SP_STACK_DEPTH_MAX,
};

/* Context nodes of one function that share a row. */
struct bundle {
	const uint32_t *nodes;
	size_t count;
	uint64_t total_ns, self_ns;
};

static bool is_shown(struct call_tree *tree, uint32_t function, uint64_t weight)
{
	tree->pruned |= weight < tree->smallest;
	return weight >= tree->smallest && !tree->selection->ignored[function];
}

static void add_branch(struct call_tree *tree, struct branch branch)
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
static struct bundle *make_bundles(struct call_tree *tree, uint32_t *nodes, size_t node_count, size_t *count)
{
	struct prof_context *contexts = tree->selection->profile->contexts;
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

static void grow_from_contexts(struct call_tree *tree, uint32_t *nodes, size_t node_count, uint32_t depth)
{
	const struct prof_context *contexts = tree->selection->profile->contexts;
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
static void grow_from_samples(struct call_tree *tree)
{
	const struct profile *profile = tree->selection->profile;
	AUTO_FREE bool *covered = prof_alloc(profile->context_count, sizeof *covered);
	AUTO_FREE uint32_t *roots = prof_alloc(profile->context_count, sizeof *roots);
	size_t count = 0;

	for (uint32_t i = 0; i < profile->context_count; i++) {
		const struct prof_context *node = &profile->contexts[i];

		covered[i] = node->parent != PROF_NONE && covered[node->parent];
		if (!covered[i] && selection_admits(tree->selection, node->function)) {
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

static void unfold(struct call_tree *tree, struct branch branch)
{
	const struct profile *profile = tree->selection->profile;
	struct prof_indexes arcs = profile->functions[branch.function].callees;

	branch.repeated = tree->unfolded[branch.function] && arcs.count > 0;
	add_branch(tree, branch);
	if (branch.repeated || branch.depth == DEPTH_MAX)
		return;
	tree->unfolded[branch.function] = true;

	AUTO_FREE uint32_t *order = arcs_by_weight(tree->selection, arcs);
	uint32_t count = 0;
	for (uint32_t i = 0; i < arcs.count; i++) {
		const struct prof_arc *arc = &profile->arcs[order[i]];

		bool weighed = is_weighed(tree->selection, &profile->functions[arc->callee]);

		if (is_shown(tree, arc->callee, weighed ? arc_weight(tree->selection, arc) : UINT64_MAX))
			order[count++] = order[i];
	}
	for (uint32_t i = 0; i < count; i++) {
		const struct prof_arc *arc = &profile->arcs[order[i]];

		unfold(tree, (struct branch){ .function = arc->callee,
		                              .depth = branch.depth + 1,
		                              .only_child = count == 1,
		                              .weight = arc_weight(tree->selection, arc),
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

static void grow_from_arcs(struct call_tree *tree)
{
	const struct selection *selection = tree->selection;
	uint32_t count;
	AUTO_FREE uint32_t *functions =
	        selection_ranked_by(selection, total_key(selection), function_is_active, &count);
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

struct call_tree call_tree_make(const struct selection *selection, double min_percent)
{
	struct call_tree tree = {
		.selection = selection,
		.from_stacks = selection->profile->has_stacks && selection->basis == SORT_CPU_SELF,
		.whole = selection->whole,
		.smallest = (uint64_t)((double)selection->whole * min_percent / 100),
	};

	if (tree.from_stacks)
		grow_from_samples(&tree);
	else
		grow_from_arcs(&tree);
	return tree;
}
