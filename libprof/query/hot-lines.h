/* libprof/query/hot-lines.h: the source lines that samples fell in. A line's time is as in an annotation: it
 * includes the code that was inlined there. */
#ifndef LIBPROF_QUERY_HOT_LINES_H
#define LIBPROF_QUERY_HOT_LINES_H

#include "libprof/query/selection.h"

/* One line in one function. */
struct hot_line {
	const struct prof_line *line; /* of the ways in which it was inlined, the one with the most time */
	uint32_t ways;
	uint64_t samples, cpu_ns;
};

/* Those of the admitted functions with MIN_PERCENT of the run's CPU time, the hottest first; to free(). */
struct hot_line *hot_lines_find(const struct selection *selection, double min_percent, uint32_t *count);

#endif
