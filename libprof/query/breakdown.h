/* libprof/query/breakdown.h: what each thread or process did in each function. */
#ifndef LIBPROF_QUERY_BREAKDOWN_H
#define LIBPROF_QUERY_BREAKDOWN_H

#include "libprof/query/selection.h"

enum task_kind {
	TASK_THREAD,
	TASK_PROCESS
};

struct part {
	uint32_t task; /* an index into the profile's threads or processes */
	uint32_t function;
	uint64_t calls, cpu_self_ns;
	struct prof_time wall_total, wall_self;
};

struct breakdown {
	struct part *parts; /* by task, and within one the largest first; to free() */
	size_t count;
};

/* Of the functions that SELECTION admits. It is empty unless the profile is split. */
struct breakdown breakdown_make(const struct selection *selection, enum task_kind kind);

/* The parts of one TASK, which stay BREAKDOWN's. */
struct breakdown breakdown_of(struct breakdown breakdown, uint32_t task);

#endif
