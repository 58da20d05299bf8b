/* libprof/model/ranks.h: each function's least, mean and greatest figures over the ranks of a job. Only the
 * current rank's figures are held, so the processes of one rank must be merged one after another. */
#ifndef LIBPROF_MODEL_RANKS_H
#define LIBPROF_MODEL_RANKS_H

#include "libprof/model/model.h"

struct ranks;

enum rank_figure {
	RANK_CALLS,
	RANK_WALL_TOTAL,
	RANK_CPU_SELF,
	RANK_CPU_TOTAL,
	RANK_FIGURES,
};

/* What is added from now on belongs to RANK, or with SP_NO_RANK to none. */
void ranks_enter(struct profile *p, int32_t rank);

void ranks_add(struct profile *p, uint32_t function, enum rank_figure figure, uint64_t value);

/* Sets p->ranks, and each function's `ranks` if there are several. */
void ranks_finish(struct profile *p);

void ranks_free(struct ranks *ranks);

#endif
