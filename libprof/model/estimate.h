/* libprof/model/estimate.h: from the recorder's sums to times and their errors. docs/file-format.md has the
 * formulas. */
#ifndef LIBPROF_MODEL_ESTIMATE_H
#define LIBPROF_MODEL_ESTIMATE_H

#include "libprof/model/model.h"

#define DEVIATIONS 3.0 /* an error is this many standard deviations */

/* A sum of durations. Every field adds up over tallies, and subtracts for a snapshot; so nothing is clamped
 * until estimate_time. */
struct estimate {
	double ns;
	double variance; /* of ns, from timing a subset */
	double doubt_ns, removed_ns, removal_error_ns;
	double measured; /* calls that were timed, open ones too */
	double covered;  /* calls that ns stands for */
	double timed_ns; /* the part of ns that was measured; 0 in format 1 */
	double untimed;  /* calls at sites where none was timed */
};

/* The finished calls of TALLY that were not recursive; *RECURSIVE_NS gets the time of the others. */
struct estimate estimate_of_tally(const struct sp_tally *tally, double ns_per_tick, double *recursive_ns);

/* The same for CALLS at a site, of which TIMED were. Those that passed untimed are taken to have lost their
 * core for the share PREEMPTED of their running time. If they are RECURSIVE, all their time goes to
 * *RECURSIVE_NS. */
struct estimate estimate_of_calls(uint64_t calls, const struct sp_timed_calls *timed, double ns_per_tick,
                                  double preempted, bool recursive, double *recursive_ns);

/* Whether every call was timed from its start to its end. */
bool estimate_is_complete(const struct estimate *e);

/* Adds FACTOR times PART. */
void estimate_add(struct estimate *sum, const struct estimate *part, double factor);

/* The error of `ns` alone. */
double estimate_error(const struct estimate *e);

/* Calls that no timed one stands for are taken to be of average length, give or take as much again. */
struct prof_time estimate_time(const struct estimate *e);

/* The wall time under something, from the stacks of samples and waits. Every field but the last adds up. */
struct stack_time {
	double ns;
	double blocked_ns; /* a part of it */
	double variance;   /* of ns, from sampling */
	double doubt_ns;   /* its likely part of the time whose stacks are missing or cut short */
	double sample_ns;  /* the most wall time that one sample stands for; 0 if none could be taken */
};

void stack_time_add(struct stack_time *sum, const struct stack_time *part);

/* Durations of calls, on a scale that does not depend on any process's clock. */
enum {
	DURATION_STEPS = 2, /* buckets to a doubling */
	DURATION_BUCKETS = 48 * DURATION_STEPS,
};

struct duration_histogram {
	float weight[DURATION_BUCKETS]; /* bucket i starts at 2^(i / DURATION_STEPS) ns */
	double shortest_ns, longest_ns;
	bool used;
};

/* Adds the calls in NOW that were not yet in BEFORE, which may be NULL. */
void duration_histogram_add(struct duration_histogram *h, const struct sp_durations *now,
                            const struct sp_durations *before, double ns_per_tick);

struct prof_durations duration_histogram_summary(const struct duration_histogram *h);

#endif
