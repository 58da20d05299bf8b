/* src/store/thread-states.h: asks the kernel how a thread's life divides into running, waiting for a core and
 * sleeping. That takes a descriptor for a moment, which the program could notice, so it is done seldom. */
#ifndef SRC_STORE_THREAD_STATES_H
#define SRC_STORE_THREAD_STATES_H

#include "libprof/shared/format.h"

#include <stdbool.h>

#define SLEEPS_UNKNOWN UINT64_MAX

struct thread_states {
	uint64_t taken_ns, due_ns; /* since the process's start */
	bool busy;
	/* The kernel's figures then. Where the run delay was not read, it is what the others imply. */
	uint64_t cpu_ns, run_delay_ns, sleeps;
};

/* For the calling thread. RECORD is one that it takes over, or NULL. AFTER_EXEC says that it has a past. */
void thread_states_begin(struct thread_states *states, struct sp_thread_states *record, bool after_exec);

bool thread_states_are_due(const struct thread_states *states);

/* Adds to RECORD what thread TID has done since last time. SLEEPS is the kernel's count. */
void thread_states_take(struct thread_states *states, struct sp_thread_states *record, int tid,
                        uint64_t sleeps);

#endif
