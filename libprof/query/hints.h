/* libprof/query/hints.h: findings that a person can act on. Each is made only where the figures are large
 * and clear enough to bear it out. */
#ifndef LIBPROF_QUERY_HINTS_H
#define LIBPROF_QUERY_HINTS_H

#include "libprof/query/waits.h"

enum hint_kind {
	HINT_CONTENDED_LOCK, /* `function`, called by `other`, waited `count` times and `ns` in all for a lock
	                      */
	HINT_HUNG_ON_LOCKS, /* `count` threads, the first in `function`, were waiting for locks when last seen
	                     */
	HINT_SPINNING, /* `function` spends `ns` of all CPU time, `whole_ns`, in `other`, which only waits */
	HINT_TINY_READS, /* `function` makes `count` calls for `bytes` in all at `path`, which take `ns` */
	HINT_TINY_WRITES,
	HINT_LONE_THREAD, /* `thread` has `ns` of all CPU time, `whole_ns`, and `count` others have little */
	HINT_TINY_CALLS,  /* other libraries call `function` `count` times, for under `ns` each */
	HINT_OWN_COST,    /* soprof took `ns` of all CPU time, `whole_ns` */
};

struct hint {
	enum hint_kind kind;
	uint32_t function, thread; /* or PROF_NONE */
	uint64_t ns, whole_ns, count;
	uint32_t other; /* a function, or PROF_NONE */
	uint64_t bytes;
	const char *path;
};

struct hints {
	struct hint *at; /* to free() */
	size_t count;
};

struct hints hints_find(const struct selection *selection);

/* Whether threads were kept from running for long enough to distort wall times. */
bool machine_was_crowded(const struct profile *profile);

/* Whether a wait belongs in an overview. */
bool wait_is_notable(const struct profile *profile, const struct wait_row *row);

/* False for an idle wait, and for one for children that the profile holds: they tell where that time went. */
bool wait_explains_itself(const struct profile *profile, const struct wait_row *row);

/* For a profile without waits: of the functions that were hardly ever on a CPU, the one that was off it for
 * longest; or PROF_NONE. */
uint32_t longest_waiter(const struct selection *selection);

/* Whether the run spent most of its time blocked in one function, and little on a CPU. */
bool waiting_is_the_answer(const struct selection *selection);

/* The libraries whose debug data would name a notable part of the profile, or with HOWEVER_FEW any part; with
 * FOR_LINES, give it source lines. Returns an array to free(), the busiest first. */
uint32_t *libraries_lacking_symbols(const struct selection *selection, bool for_lines, bool however_few,
                                    uint32_t *count);

#endif
