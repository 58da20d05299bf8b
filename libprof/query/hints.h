/* libprof/query/hints.h: findings that a person can act on. Each is made only where the figures are large
 * and clear enough to bear it out. */
#ifndef LIBPROF_QUERY_HINTS_H
#define LIBPROF_QUERY_HINTS_H

#include "libprof/query/selection.h"

enum hint_kind {
	HINT_MOSTLY_WAITS, /* `function` is off the CPU for `ns` of its `whole_ns` */
	HINT_LONE_THREAD,  /* `thread` has `ns` of all CPU time, `whole_ns`, and `count` others have little */
	HINT_TINY_CALLS,   /* other libraries call `function` `count` times, for under `ns` each */
	HINT_OWN_COST,     /* soprof took `ns` of all CPU time, `whole_ns` */
};

struct hint {
	enum hint_kind kind;
	uint32_t function, thread; /* or PROF_NONE */
	uint64_t ns, whole_ns, count;
};

struct hints {
	struct hint *at; /* to free() */
	size_t count;
};

struct hints hints_find(const struct selection *selection);

/* Whether the run spent most of its time blocked in one function, and little on a CPU. */
bool waiting_is_the_answer(const struct selection *selection);

/* The libraries whose debug data would name a notable part of the profile, or with HOWEVER_FEW any part; with
 * FOR_LINES, give it source lines. Returns an array to free(), the busiest first. */
uint32_t *libraries_lacking_symbols(const struct selection *selection, bool for_lines, bool however_few,
                                    uint32_t *count);

#endif
