/* libprof/query/imbalance.h: finds the rank that a job waits for. It is seldom the one with the most CPU
 * time: the others spin inside MPI until it arrives, so all end up with the same. */
#ifndef LIBPROF_QUERY_IMBALANCE_H
#define LIBPROF_QUERY_IMBALANCE_H

#include "libprof/model/model.h"

enum rank_evidence {
	RANK_COMPUTES_LONGEST, /* CPU time in `function` */
	RANK_TAKES_LONGEST,    /* wall time in it */
	RANK_WAITS_LEAST,      /* `function` is where the others wait for it */
};

struct slowest_rank {
	int32_t rank; /* SP_NO_RANK if none stands out */
	uint32_t function;
	enum rank_evidence evidence;
	uint64_t ns, mean_ns; /* its time in the function, and the mean over all ranks */
};

struct slowest_rank find_slowest_rank(const struct profile *profile);

#endif
