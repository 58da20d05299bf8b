/* libprof/query/series.h: CPU time over the run, of all code, one library or one thread. */
#ifndef LIBPROF_QUERY_SERIES_H
#define LIBPROF_QUERY_SERIES_H

#include "libprof/model/model.h"

struct series {
	uint32_t owner; /* a library or a thread */
	uint64_t total_ns;
	uint64_t cpu_ns[PROF_TIMELINE_BUCKETS];
};

struct series series_total(const struct profile *profile);

/* One for each library, or thread, that ran in the selected libraries. Returns them to free(), the busiest
 * first. */
struct series *series_ranked(const struct profile *profile, bool by_thread, uint32_t *count);

/* The cores that SERIES kept busy, on average, from START_NS to END_NS. */
double series_cores(const struct profile *profile, const struct series *series, double start_ns,
                    double end_ns);

#endif
