#include "libprof/query/arcs.h"

#include <stdlib.h>

#include "libprof/util/memory.h"

enum sort_key total_key(const struct selection *selection)
{
	return selection->basis == SORT_CPU_SELF    ? SORT_CPU_TOTAL
	       : selection->basis == SORT_WALL_SELF ? SORT_WALL_TOTAL
	                                            : SORT_CALLS;
}

uint64_t total_weight(const struct selection *selection, const struct prof_function *function)
{
	return sort_value(function, total_key(selection));
}

uint64_t arc_weight(const struct selection *selection, const struct prof_arc *arc)
{
	return selection->basis == SORT_CPU_SELF    ? arc->cpu_ns
	       : selection->basis == SORT_WALL_SELF ? arc->wall.ns
	                                            : arc->calls;
}

static int compare_arcs(const void *left, const void *right, void *context)
{
	const struct selection *selection = context;
	const struct prof_arc *a = &selection->profile->arcs[*(const uint32_t *)left];
	const struct prof_arc *b = &selection->profile->arcs[*(const uint32_t *)right];

	if (selection->sort == SORT_CALLS && a->calls != b->calls)
		return descending(a->calls, b->calls);
	if (arc_weight(selection, a) != arc_weight(selection, b))
		return descending(arc_weight(selection, a), arc_weight(selection, b));
	if (a->wall.ns != b->wall.ns)
		return descending(a->wall.ns, b->wall.ns);
	return a->calls != b->calls ? descending(a->calls, b->calls) : (a > b) - (a < b);
}

uint32_t *arcs_by_weight(const struct selection *selection, struct prof_indexes arcs)
{
	uint32_t *order = prof_alloc(arcs.count, sizeof *order);

	for (uint32_t i = 0; i < arcs.count; i++)
		order[i] = arcs.at[i];
	qsort_r(order, arcs.count, sizeof *order, compare_arcs, (void *)selection);
	return order;
}
