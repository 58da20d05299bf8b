#include "libprof/query/call-tree.h"

#include <stdlib.h>
#include <sys/param.h>

#include "libprof/query/arcs.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	DEPTH_MAX = SP_STACK_DEPTH_MAX,
};

/* A context node, and the time that reaches a row through it. */
struct strand {
	uint32_t node;
	uint64_t ns;
};

/* Strands of one function that share a row. */
struct bundle {
	const struct strand *strands;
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

static int compare_strands(const void *left, const void *right, void *context)
{
	const struct prof_context *nodes = context;

	return descending(nodes[((const struct strand *)right)->node].function,
	                  nodes[((const struct strand *)left)->node].function);
}

static int compare_bundles(const void *left, const void *right)
{
	const struct bundle *a = left, *b = right;

	return a->total_ns != b->total_ns ? descending(a->total_ns, b->total_ns)
	                                  : (a->strands > b->strands) - (a->strands < b->strands);
}

/* Returns the bundles of STRANDS that are to be shown, the largest first, to be freed. */
static struct bundle *make_bundles(struct call_tree *tree, struct strand *strands, size_t strand_count,
                                   size_t *count)
{
	struct prof_context *contexts = tree->selection->profile->contexts;
	struct bundle *bundles = prof_alloc(strand_count, sizeof *bundles);

	*count = 0;
	qsort_r(strands, strand_count, sizeof *strands, compare_strands, contexts);
	for (size_t i = 0; i < strand_count;) {
		uint32_t function = contexts[strands[i].node].function;
		struct bundle bundle = { .strands = strands + i };

		for (; i < strand_count && contexts[strands[i].node].function == function;
		     i++, bundle.count++) {
			bundle.total_ns += strands[i].ns;
			bundle.self_ns += tree->upwards ? 0
			                                : prof_context_self(&contexts[strands[i].node],
			                                                    tree->selection->measure);
		}
		if (bundle.total_ns && is_shown(tree, function, bundle.total_ns))
			bundles[(*count)++] = bundle;
	}
	qsort(bundles, *count, sizeof *bundles, compare_bundles);
	return bundles;
}

/* Returns the strands of the rows under BUNDLE's, to be freed. */
static struct strand *follow(const struct call_tree *tree, const struct bundle *bundle, size_t *count)
{
	const struct prof_context *contexts = tree->selection->profile->contexts;
	struct strand *next = NULL;

	*count = 0;
	FOR_EACH (const struct strand, strand, bundle->strands, bundle->count) {
		const struct prof_context *node = &contexts[strand->node];

		if (tree->upwards && node->parent != PROF_NONE)
			*PROF_APPEND(next, *count) = (struct strand){ node->parent, strand->ns };
		for (uint32_t child = node->first_child; !tree->upwards && child != PROF_NONE;
		     child = contexts[child].next_sibling)
			*PROF_APPEND(next, *count) =
			        (struct strand){ child, prof_context_total(&contexts[child],
				                                           tree->selection->measure) };
	}
	return next;
}

static void grow_from_contexts(struct call_tree *tree, struct strand *strands, size_t strand_count,
                               uint32_t depth)
{
	size_t count, next_count;

	if (strand_count == 0 || depth > DEPTH_MAX)
		return;
	AUTO_FREE struct bundle *bundles = make_bundles(tree, strands, strand_count, &count);
	FOR_EACH (const struct bundle, bundle, bundles, count) {
		const struct prof_context *node =
		        &tree->selection->profile->contexts[bundle->strands[0].node];
		AUTO_FREE struct strand *next = follow(tree, bundle, &next_count);

		add_branch(tree, (struct branch){ .function = node->function,
		                                  .depth = depth,
		                                  .only_child = depth > 0 && count == 1,
		                                  .cut = node->cut,
		                                  .weight = bundle->total_ns,
		                                  .self_ns = bundle->self_ns });
		grow_from_contexts(tree, next, next_count, depth + 1);
	}
}

/* The roots are each stack's outermost node that LIBRARY and --focus let pass, or upwards its innermost. */
static void grow_from_samples(struct call_tree *tree)
{
	const struct profile *profile = tree->selection->profile;
	AUTO_FREE uint32_t *root_of = prof_alloc(profile->context_count, sizeof *root_of);
	AUTO_FREE struct strand *roots = prof_alloc(profile->context_count, sizeof *roots);
	uint32_t count = 0, kept = 0;

	for (uint32_t i = 0; i < profile->context_count; i++) {
		const struct prof_context *node = &profile->contexts[i];

		root_of[i] = node->parent == PROF_NONE ? PROF_NONE : root_of[node->parent];
		if ((tree->upwards || root_of[i] == PROF_NONE) &&
		    selection_admits(tree->selection, node->function)) {
			roots[count].node = i;
			root_of[i] = count++;
		}
		if (root_of[i] != PROF_NONE)
			roots[root_of[i]].ns += prof_context_self(node, tree->selection->measure);
	}
	for (uint32_t i = 0; i < count; i++)
		if (roots[i].ns)
			roots[kept++] = roots[i];
	grow_from_contexts(tree, roots, kept, 0);
}

/* Whether FUNCTION's weight covers all below it. One call may lead to millions, and an untimed one to hours.
 */
static bool is_weighed(const struct selection *selection, const struct prof_function *function)
{
	return selection->basis == SORT_CPU_SELF || function->callees.count == 0 ||
	       (selection->basis == SORT_WALL_SELF && function->wall_total.known);
}

static uint32_t far_end(const struct call_tree *tree, const struct prof_arc *arc)
{
	return tree->upwards ? arc->caller : arc->callee;
}

static void unfold(struct call_tree *tree, struct branch branch)
{
	const struct profile *profile = tree->selection->profile;
	const struct prof_function *function = &profile->functions[branch.function];
	struct prof_indexes arcs = tree->upwards ? function->callers : function->callees;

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

		if (is_shown(tree, far_end(tree, arc),
		             weighed ? arc_weight(tree->selection, arc) : UINT64_MAX))
			order[count++] = order[i];
	}
	for (uint32_t i = 0; i < count; i++) {
		const struct prof_arc *arc = &profile->arcs[order[i]];

		unfold(tree, (struct branch){ .function = far_end(tree, arc),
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

/* Each function with time of its own is a root. */
static void grow_up_from_arcs(struct call_tree *tree)
{
	const struct selection *selection = tree->selection;
	uint32_t count;
	AUTO_FREE uint32_t *functions =
	        selection_ranked_by(selection, selection->basis, function_is_active, &count);
	AUTO_FREE bool *unfolded = prof_alloc(selection->profile->function_count, sizeof *unfolded);

	selection_sort(selection, selection->basis, functions, count);
	tree->unfolded = unfolded;
	for (uint32_t i = 0; i < count; i++) {
		uint64_t weight = sort_value(&selection->profile->functions[functions[i]], selection->basis);

		if (weight && is_shown(tree, functions[i], weight))
			unfold(tree, (struct branch){ .function = functions[i], .weight = weight });
	}
	tree->unfolded = NULL;
}

struct call_tree call_tree_make(const struct selection *selection, double min_percent, bool upwards)
{
	const struct profile *profile = selection->profile;
	struct call_tree tree = {
		.selection = selection,
		.from_stacks = profile->has_stacks &&
		               (selection->measure != PROF_MEASURE_CPU || selection->basis == SORT_CPU_SELF),
		.upwards = upwards,
	};

	for (uint32_t i = 0; i < profile->context_count; i++)
		u64_add(&tree.whole, prof_context_self(&profile->contexts[i], selection->measure));
	if (!tree.from_stacks)
		tree.whole = selection->whole;
	tree.smallest = (uint64_t)((double)tree.whole * min_percent / 100);
	if (tree.from_stacks)
		grow_from_samples(&tree);
	else if (upwards)
		grow_up_from_arcs(&tree);
	else
		grow_from_arcs(&tree);
	return tree;
}
