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

/* By context: whether its stack holds no ignored function and a selected one; with BY_RANK, one that --top
 * and
 * --min-percent have kept too. Returns an array to free(). */
bool *stacks_selected(const struct selection *selection, bool by_rank);

/* Visits those stacks, weighed by MEASURE. */
void stacks_visit(const struct selection *selection, enum prof_measure measure, stack_visitor *visit,
                  void *context);

/* Visits each selected function as a stack of its own, weighed by the column KEY. */
void functions_visit(const struct selection *selection, enum sort_key key, stack_visitor *visit,
                     void *context);

/* Whether an export weighs stacks, by the selection's measure. If none was asked for and there is no sample,
 * it weighs functions by the selection's basis instead. */
bool weighs_stacks(const struct selection *selection);

/* Visits whichever it weighs. */
void weights_visit(const struct selection *selection, stack_visitor *visit, void *context);

/* The same weights, for the exports that hold a graph. Recursion counts once. */
struct weights {
	uint64_t *self, *total; /* by function */
	uint64_t *arcs;
	uint64_t whole;
};

struct weights weights_make(const struct selection *selection);
void weights_free(struct weights *weights);

#endif
