/* libprof/query/breakdown.h: what each thread or process did, in all and in each function. */
#ifndef LIBPROF_QUERY_BREAKDOWN_H
#define LIBPROF_QUERY_BREAKDOWN_H

#include "libprof/query/selection.h"

enum task_kind {
	TASK_THREAD,
	TASK_PROCESS
};

/* A thread or a process. */
struct task {
	uint32_t index;
	uint32_t pid, tid; /* tid is 0 for a process */
	int32_t rank;
	uint32_t threads;
	const char *name;
	const char *ending; /* NULL for a thread */
	uint64_t lifetime_ns, user_ns, system_ns, cpu_ns, calls;
	struct prof_states states;
};

struct tasks {
	struct task *at; /* the heaviest first; to free() */
	uint32_t count;
	uint64_t weight; /* of all */
};

struct tasks tasks_ranked(const struct profile *profile, enum task_kind kind);

/* Its CPU time. The kernel's figure serves where nothing was sampled. */
uint64_t task_weight(const struct profile *profile, const struct task *task);

/* The processes that have one title. */
struct title {
	const char *text;
	uint32_t processes;
	uint64_t weight;
};

struct titles {
	struct title *at; /* the heaviest first; to free() */
	uint32_t count;
	uint64_t weight; /* of all */
};

struct titles titles_ranked(const struct profile *profile);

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
