/* libprof/query/diff-noise.h: how far a function's time may move between two runs of the same code.
 *
 * Samples are coarse, but a busy machine does not fool them; they give CPU time, with or without the
 * runtime's. Timed calls are precise, but include the wait for a free CPU. Waits give blocked time. A change
 * is real if any of these shows it beyond its own noise. */
#ifndef LIBPROF_QUERY_DIFF_NOISE_H
#define LIBPROF_QUERY_DIFF_NOISE_H

#include "libprof/query/diff.h"

struct run_noise {
	const struct profile *profile;
	uint64_t cpu_ns;     /* of the whole run, by the best figure that it has */
	uint64_t off_cpu_ns; /* how long its threads that made calls were alive and not running */
	uint64_t blocked_ns; /* the part of that in functions that wait by their own choice */
};

struct noise_model {
	struct run_noise before, after;
};

struct noise_model noise_model_for(const struct profile *before, const struct profile *after);

/* Fills in ROW's comparison from its two sides. IS_SUM says that it stands for many functions. Returns false
 * if the runs have no time for it that can be compared. */
bool judge_change(const struct noise_model *model, struct diff_row *row, bool is_sum);

#endif
