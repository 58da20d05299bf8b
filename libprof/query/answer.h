/* libprof/query/answer.h: what a report leads with: where the time went, the function to look at, and what to
 * ask next. */
#ifndef LIBPROF_QUERY_ANSWER_H
#define LIBPROF_QUERY_ANSWER_H

#include "libprof/query/waits.h"

enum next_step {
	NEXT_FLAT,
	NEXT_CALLERS,  /* of `top` */
	NEXT_CALLEES,  /* of `top` */
	NEXT_ANNOTATE, /* `top` */
	NEXT_PATHS,    /* that lead to `top` */
	NEXT_TREE,     /* from `branch` down, if there is one */
	NEXT_WAITING,
	NEXT_ALL_WAITS,
	NEXT_RANKS,
};

/* A function that lost a notable part of the run by waiting, and its foremost wait. */
struct waiter {
	uint32_t function;
	uint32_t call; /* the function of the runtime that it called, or PROF_NONE */
	uint32_t threads;
	bool at_least;
	struct prof_time time;     /* in all those threads */
	struct prof_time all_time; /* with its other notable waits */
};

/* Each function may be PROF_NONE. */
struct answer {
	enum sort_key key; /* what ranks the functions; its sum is the selection's whole */
	uint32_t *functions;
	uint32_t count; /* of those with any figure */

	uint32_t top;     /* the first, unless it has nothing by `key` */
	bool stands_out;  /* else the time is spread thinly */
	uint32_t caller;  /* behind most of top's time */
	uint32_t runtime; /* the function of the runtime that is most of what is charged to top */
	uint64_t runtime_ns;
	uint32_t branch; /* if nothing stands out: the innermost function with much of the time under it */

	struct waiter *waiters; /* the longest first */
	size_t waiter_count;
	bool mostly_waits; /* so that the first waiter is the one to look at */
	bool mostly_idle;  /* its threads had nothing to do */
	bool hung;         /* the first waiter was still waiting when its process died */

	enum next_step next;
};

/* Leaves out the functions with less than MIN_PERCENT of the whole. SEARCH says where debug data may be. */
struct answer answer_find(const struct selection *selection, double min_percent,
                          const struct prof_search *search);
void answer_free(struct answer *answer);

/* NULL if FUNCTION is none. */
const struct waiter *answer_waiter(const struct answer *answer, uint32_t function);

#endif
