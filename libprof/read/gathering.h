/* libprof/read/gathering.h: one process's calls by thread, while merge-calls.c adds them up. */
#ifndef LIBPROF_READ_GATHERING_H
#define LIBPROF_READ_GATHERING_H

#include "libprof/read/merge.h"

/* One thread's calls of one function. */
struct cell {
	uint32_t thread, function;
	uint64_t calls, timed;
	bool open;
	struct call_times times;
	struct estimate direct; /* the calls that it made itself to counted functions */
};

/* One thread's calls along one arc. */
struct edge {
	uint32_t thread, caller, callee;
	bool tail_call;
	uint64_t calls;
	struct arc_sums sums;
};

struct gathering {
	struct merge *m;
	struct cell *cells;
	struct edge *edges;
	uint32_t cell_count, edge_count;
	struct index_map cell_index, edge_index;
	/* By thread: the calls made from code that is not timed, whose counted ancestor the file does not
	 * name. */
	struct estimate *indirect;
};

/* Gives each cell and edge its time by the stacks. */
void gather_stacks(struct gathering *g);

#endif
