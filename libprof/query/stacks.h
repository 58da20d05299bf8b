/* libprof/query/stacks.h: a profile as weighted stacks, for flame graphs. */
#ifndef LIBPROF_QUERY_STACKS_H
#define LIBPROF_QUERY_STACKS_H

#include "libprof/query/selection.h"

struct stack {
	const uint32_t *functions; /* outermost first, recursion kept */
	uint32_t depth;
	uint64_t weight; /* of the innermost function alone; never 0 */
};

typedef void stack_visitor(const struct stack *stack, void *context);

/* What a format with stacks shows: the samples, however few, else the selection's basis. */
enum sort_key stacks_measure(const struct selection *selection);

/* Visits the stacks that hold a selected function and no ignored one. MEASURE is SORT_CPU_SELF, or else
 * SORT_WALL_SELF or SORT_CALLS, which have no stacks: each selected function is then a stack of its own. */
void stacks_visit(const struct selection *selection, enum sort_key measure, stack_visitor *visit,
                  void *context);

#endif
