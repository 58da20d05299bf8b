/* libprof/query/waits.h: what blocked, for how long and under whom; and which files were read and written. */
#ifndef LIBPROF_QUERY_WAITS_H
#define LIBPROF_QUERY_WAITS_H

#include "libprof/query/selection.h"

/* The waits of one kind whose stacks agree. */
struct wait_row {
	struct prof_wait sum; /* `context` is that of the longest */
	uint32_t function;    /* that it is charged to */
	uint32_t call;        /* the function of the runtime that this one called, or PROF_NONE */
	bool idle;
};

struct wait_rows {
	struct wait_row *at; /* to free() */
	size_t count;
};

/* The waits that have a selected function on their stack, and no ignored one. Stacks agree if they do up to
 * the CALLERS above the charged function, and in the user's innermost Python function; for UINT32_MAX, if
 * they are equal.
 *
 * Those that were cut off by death come first, and the idle ones last. Otherwise they go by the time for each
 * thread, so that a pool of threads counts as one. */
struct wait_rows waits_ranked(const struct selection *selection, uint32_t callers);

/* A row with WAIT's stack and kind, and no sums yet. */
struct wait_row wait_row_of(const struct profile *p, const struct prof_wait *wait);

uint64_t wait_ns_per_thread(const struct wait_row *row);

/* The reads and writes of one file. */
struct file_row {
	struct prof_io sum;
	const struct prof_io *parts; /* by function, the longest first */
	size_t part_count;
};

struct file_rows {
	struct file_row *at; /* the files with a path first, each sort by time */
	size_t count;
	struct prof_io *parts;
};

/* Of the functions that SELECTION admits. */
struct file_rows files_ranked(const struct selection *selection);
void file_rows_free(struct file_rows *rows);

#endif
