/* libprof/query/spans.h: each thread's stacks over time, as a flame chart draws them. */
#ifndef LIBPROF_QUERY_SPANS_H
#define LIBPROF_QUERY_SPANS_H

#include "libprof/query/selection.h"

/* A frame that stayed on a thread's stack from event to event, or a wait under the innermost one. Calls that
 * follow each other with no event between them are one span. */
struct span {
	uint32_t thread;
	uint32_t function;             /* PROF_NONE for a wait */
	const struct prof_event *wait; /* else NULL */
	uint64_t start_ns, end_ns;     /* since the run's start */
};

/* Returns, to free(), the spans of the stacks that SELECTION lets pass: by thread, then by start, the outer
 * first. A thread's spans nest. */
struct span *spans_make(const struct selection *selection, size_t *count);

#endif
