/* libprof/query/call-tree.h: the calls from the top down, or from the leaves up: the sampled stacks merged,
 * or where there are none, the counted arcs unfolded. */
#ifndef LIBPROF_QUERY_CALL_TREE_H
#define LIBPROF_QUERY_CALL_TREE_H

#include "libprof/query/selection.h"

struct branch {
	uint32_t function;
	uint32_t depth;
	bool only_child; /* of those shown */
	bool repeated;   /* its children are shown further up */
	bool cut;
	uint64_t weight, self_ns;
	const struct prof_arc *arc; /* in a tree of arcs, unless it is a root */
};

struct call_tree {
	const struct selection *selection;
	bool from_stacks;
	bool upwards;            /* a branch's children are its callers */
	struct branch *branches; /* each followed by its descendants; to free() */
	size_t count;
	uint32_t deepest;
	uint64_t whole;    /* what weights are shares of */
	uint64_t smallest; /* weight to show */
	bool pruned;       /* a smaller one was left out */
	bool *unfolded;    /* by function, while a tree of arcs is made */
};

/* Leaves out the branches below MIN_PERCENT of the whole. */
struct call_tree call_tree_make(const struct selection *selection, double min_percent, bool upwards);

#endif
