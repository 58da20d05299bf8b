/* libprof/derive/states.h: divides a thread's life into running, blocked and without a core, and makes its
 * waits agree with that. */
#ifndef LIBPROF_DERIVE_STATES_H
#define LIBPROF_DERIVE_STATES_H

#include "libprof/model/model.h"

/* What is known of one thread at one moment. */
struct thread_facts {
	const struct sp_thread_states *record;
	uint64_t end_ns; /* since its process's start */
	bool sampled, waits_watched;
	uint64_t waited_ns, waits; /* by the probes, with the delay in waking up */
	/* The parts of waited_ns that came after the kernel's figures were taken, at most. */
	uint64_t later_ended_ns, later_open_ns;
};

struct prof_states states_of_thread(const struct thread_facts *facts);

/* The part of NOW that came after BEFORE. */
struct prof_states states_since(struct prof_states now, struct prof_states before);

/* A difference of two estimates may hold more blocked time than its waits and its unseen part explain. */
void states_limit_blocked(struct prof_states *states, uint64_t waited_ns);

struct fitted_wait {
	uint64_t ns, wake_ups;
	uint64_t most_delay_ns; /* that all of those can have had */
};

/* A wait as the probes saw it lasts until its thread has a core again. Cuts COUNT waits down to BLOCKED_NS in
 * all. Each wake-up is taken to have been delayed alike, as far as its wait has room for that. */
void waits_fit(struct fitted_wait *waits, size_t count, uint64_t blocked_ns);

#endif
