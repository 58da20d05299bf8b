/* libprof/derive/stack-time.h: wall time from timed calls and from stacks, whichever tells it better. */
#ifndef LIBPROF_DERIVE_STACK_TIME_H
#define LIBPROF_DERIVE_STACK_TIME_H

#include "libprof/model/estimate.h"

enum stack_trait {
	STACKS_MAY_MISS =
	        1 << 0, /* the function may leave by a jump, and be on no stack while its call goes on */
	CALLS_MAY_NEST = 1 << 1, /* it recurs, so an estimate from some of its calls may count time twice */
};

/* Whether timed calls show more time than the stacks can have lost by chance. */
bool stacks_missed(const struct stack_time *stacks, struct prof_time timed);

/* For calls that were not all timed. TIMED is the estimate from those that were, and may be unknown; LEAST_NS
 * is what these are known to have taken. TRAITS is enum stack_trait. */
struct prof_time time_from_stacks(const struct stack_time *stacks, struct prof_time timed, double least_ns,
                                  unsigned traits);

#endif
