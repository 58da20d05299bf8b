/* src/measure/times/timed-tally.h: one thread's sums of timed calls, for a site and for a function. */
#ifndef SRC_MEASURE_TIMES_TIMED_TALLY_H
#define SRC_MEASURE_TIMES_TIMED_TALLY_H

#include "src/measure/counts/tally.h"

/* One thread's timed calls of one function. */
struct activity {
	struct trie node;
	struct sp_durations *record;
	uint64_t timed, ticks;
	uint32_t depth; /* those in progress */
};

struct timed_tally {
	struct sp_timed_calls *record;
	struct activity *callee;
	uint32_t put_off; /* the weight that waits for the call after a warm-up */
};

/* NULL if THREAD has not made a timed call of TALLY's callee. */
struct activity *activity_of(struct thread *thread, const struct tally *tally);

/* Gives TALLY what it needs to be timed, unless its site may not be. Takes the lock. */
bool timed_tally_prepare(struct thread *thread, struct tally *tally);

/* A call that has ended. */
struct timed_call {
	int64_t ticks; /* may be below 0, since the probes' cost has been taken out */
	uint64_t removed;
	uint32_t weight; /* the untimed calls that it stands for */
	bool recursive;
	struct activity *parent; /* the nearest timed ancestor, or NULL */
};

void timed_tally_add(const struct timed_tally *timed, const struct timed_call *call);

#endif
