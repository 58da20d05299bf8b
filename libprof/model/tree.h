/* libprof/model/tree.h: sums over sampled stacks that count each sample once, however often a key recurs in
 * its stack. */
#ifndef LIBPROF_MODEL_TREE_H
#define LIBPROF_MODEL_TREE_H

#include "libprof/model/model.h"

struct tree {
	uint32_t count;
	uint32_t *order; /* the nodes, each just before its descendants */
	uint32_t *sizes; /* by node: itself and its descendants */
};

/* Uses only each node's parent, which comes before it, and self times. Sets the totals. */
void tree_build(struct tree *tree, struct prof_context *nodes, uint32_t count);
void tree_free(struct tree *tree);

/* KEYS holds, by node, a number below KEY_COUNT or PROF_NONE. Sets it to PROF_NONE wherever an ancestor has
 * the same key, so that the totals of the remaining nodes add up to the time spent under each key. */
void tree_keep_outermost(const struct tree *tree, uint32_t *keys, uint32_t key_count);

#endif
