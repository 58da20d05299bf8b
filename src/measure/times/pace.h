/* src/measure/times/pace.h: chooses which calls SOPROF_TIMING=auto times, within a budget.
 *
 * A function's first calls are timed, and all calls of one that is long enough to bear the cost. Of the rest
 * a random few are, for percentiles and for functions too small to be sampled. The choice never has to be
 * right: the reader takes the time of untimed calls from the stacks of samples and waits. */
#ifndef SRC_MEASURE_TIMES_PACE_H
#define SRC_MEASURE_TIMES_PACE_H

#include "src/measure/times/timed-tally.h"

/* A thread's. */
struct pace {
	int64_t credit; /* ticks that timing may still take */
	uint64_t refilled, random;
};

struct choice {
	bool timed;
	uint32_t weight;   /* the untimed calls that it stands for */
	int32_t countdown; /* calls to pass before the next choice */
};

void pace_begin(struct pace *pace);

/* A call at TALLY's site is about to be made, after PASSED untimed ones. CALLEE may be NULL. */
struct choice pace_choose(struct pace *pace, struct tally *tally, const struct activity *callee,
                          uint64_t passed, uint64_t now);

/* The countdown of a site that is not being timed. It runs out only to have the site's shortcut renewed. */
int32_t pace_rest(const struct tally *tally);

#endif
