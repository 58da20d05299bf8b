/* src/measure/counts/tally.h: one thread's figures for a call site and for a function. Making them needs the
 * lock.
 */
#ifndef SRC_MEASURE_COUNTS_TALLY_H
#define SRC_MEASURE_COUNTS_TALLY_H

#include "src/measure/counts/sites.h"
#include "src/measure/times/pace.h"

struct thread;

/* One thread's calls of one function. */
struct activity {
	struct trie node;
	struct sp_durations *record;
	uint32_t depth; /* its timed calls in progress */
	bool thinned;   /* it may be in progress untimed */
};

struct tally {
	struct sp_tally *record;
	struct activity *callee;
	uintptr_t thunk;    /* 0 unless the site has one of its own */
	uint64_t accounted; /* calls that earlier timed calls stand for, or that none will */
	struct site *site;
	uint32_t missed_calls, occupant_calls; /* while another site has its shortcut */
	struct site_pace pace;
	struct trie node;
};

/* NULL if memory is short. */
struct tally *tally_for_call(struct thread *thread, const struct probe_set *set, const struct probe *probe,
                             uintptr_t return_address);

/* NULL if THREAD has not made a timed call of FUNCTION. Needs no lock. */
struct activity *activity_find(struct thread *thread, struct function *function);

/* Adds time that untimed calls took, found by other means than timing. OWNER may be NULL. */
void tally_add_time(struct tally *tally, struct activity *owner, uint64_t time);

/* Adds the variance of a call that stands for WEIGHT and lies DEVIATION from the mean. */
void tally_add_spread(struct sp_tally *record, uint64_t weight, uint64_t deviation);

bool tally_involves(const struct tally *tally, const struct object *object);

#endif
