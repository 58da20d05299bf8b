/* libprof/query/slowest.h: the longest single calls and waits, and where to look next. */
#ifndef LIBPROF_QUERY_SLOWEST_H
#define LIBPROF_QUERY_SLOWEST_H

#include "libprof/query/selection.h"

enum {
	SLOWEST_BY_DEFAULT = 20
};

struct slowest {
	uint32_t *at; /* indexes into the history's calls or events, longest first; to free() */
	uint32_t count;
	uint32_t passed_over; /* longer than the last, and left out for the sake of variety */
};

/* Up to MOST calls of the functions that SELECTION admits. With VARIED, neither a function that is always
 * slow nor a chain of wrappers crowds the others out. */
struct slowest slowest_calls(const struct selection *selection, size_t most, bool varied);

/* The same for the waits with such a function on their stack, but for idle ones. */
struct slowest slowest_waits(const struct selection *selection, size_t most, bool varied);

/* How long a call of FUNCTION takes as a rule; not known if it was called only once. */
struct prof_time usual_call(const struct prof_function *function);

/* Every call of this length or more was kept. UINT64_MAX if the settings let one of any length pass unseen.
 */
uint64_t slowest_complete_from(const struct profile *profile);

/* The place in CALLS of the one to look at first: the longest that is far longer than usual, else the
 * longest. Of calls that lie within each other and took nearly as long, the innermost. */
uint32_t slowest_standing_out(const struct profile *profile, const struct slowest *calls);

struct stall {
	uint32_t function; /* PROF_NONE if there is none */
	uint32_t thread;
	struct prof_range range;
	bool blocked; /* for most of the time */
};

/* The call that stands out, unless one of WAITS is far longer, as it may be outside all counted calls. */
struct stall slowest_stall(const struct profile *profile, const struct slowest *calls,
                           const struct slowest *waits);

/* A range in whole milliseconds that holds all of a call or a wait. */
struct prof_range range_of_call(const struct prof_call *call);
struct prof_range range_of_event(const struct prof_event *event);

#endif
