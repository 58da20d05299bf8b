/* libprof/derive/idle.h: tells the waits that hold work up from those of threads with nothing to do. */
#ifndef LIBPROF_DERIVE_IDLE_H
#define LIBPROF_DERIVE_IDLE_H

#include "libprof/model/model.h"

/* What a wait is for. */
enum wait_cause {
	CAUSE_OWN,   /* something that its thread asked for: a sleep, data, a child */
	CAUSE_MUTEX, /* a lock that someone holds */
	CAUSE_EVENT, /* a condition, a semaphore, a barrier, a poll, a connection or a signal */
	CAUSE_JOIN,
};

/* Goes by WAIT's kind and the innermost names of its stack, which ends at NODES[NODE]. THREADS is the number
 * that its process has had. */
enum wait_cause wait_cause_of(const struct profile *p, const struct prof_context *nodes, uint32_t node,
                              const struct prof_wait *wait, uint64_t threads);

/* Whether a wait of BLOCKED_NS is idle, in a thread other than the main one that lived for LIFE_NS.
 * MAIN_WAITS says that the main thread spent most of its life in waits too. */
bool wait_is_idle(enum wait_cause cause, uint64_t blocked_ns, uint64_t life_ns, bool main_waits);

#endif
