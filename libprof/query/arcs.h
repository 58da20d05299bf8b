/* libprof/query/arcs.h: orders arcs for the views that list them. */
#ifndef LIBPROF_QUERY_ARCS_H
#define LIBPROF_QUERY_ARCS_H

#include "libprof/query/selection.h"

/* The time in and below ARC's callee, or its calls, by the selection's basis. */
uint64_t arc_weight(const struct selection *selection, const struct prof_arc *arc);

/* The same for a function. */
uint64_t total_weight(const struct selection *selection, const struct prof_function *function);

/* The sort key that total_weight() stands for. */
enum sort_key total_key(const struct selection *selection);

/* Returns a copy of ARCS, the heaviest first, to be freed. */
uint32_t *arcs_by_weight(const struct selection *selection, struct prof_indexes arcs);

#endif
