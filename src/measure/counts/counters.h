/* src/measure/counts/counters.h: each thread's way from a return address and a probe's tag to a count in the
 * file.
 *
 * Both tables are searched in assembly, by the hash of counters.c. A stub looks at one
 * shortcut; those are for sites in use, so that they stay in the cache. Shared code searches the counters,
 * which hold every site. Counters never move and old tables stay mapped, because a signal handler may add to
 * them between two instructions of a search. Whoever finds the record counts `calls` up and `countdown` down,
 * and asks timing_enter() when that goes below zero. */
#ifndef SRC_MEASURE_COUNTS_COUNTERS_H
#define SRC_MEASURE_COUNTS_COUNTERS_H

#include "src/arch/offsets.h"
#include "src/patch/redirect.h"

/* At byte hash & shortcut_mask. It matches if the record's tag does too. A count kept here would save a
 * cache line, but a signal handler that takes the entry over could move that count to another site. */
struct shortcut {
	uintptr_t return_address;
	struct sp_calls *record;
};

/* The search starts at byte hash * 2 & mask, and goes up to the first empty entry. */
struct counter {
	uintptr_t return_address;
	uint32_t tag; /* 0 marks an empty entry */
	struct sp_calls *record;
	struct tally *tally;
};

struct redirected {
	struct sp_calls *records[REDIRECTS_MAX]; /* by a call's number; NULL where the thread has no count */
	int64_t countdowns[REDIRECTS_MAX];       /* side by side, to stay in the cache */
	size_t countdowns_used;
};

struct counter_table {
	struct shortcut *shortcuts;
	struct counter *entries;
	uint32_t mask, shortcut_mask;
	struct redirected *redirected;
	uint32_t number; /* no other table has it */
	uint32_t used, shortcuts_used;
};

struct function;
struct thread;

/* Set in a return address before it is looked up: all bits with SOPROF_CALLERS=sampled, else none. */
extern uintptr_t ignored_caller_bits;

/* A forked child finds the table zeroed, so its first call misses and no stub has to check for a fork. */
extern __thread struct counter_table counter_table;

/* ON_FIRST_CALL runs, under the lock, at each thread's first call from each site. */
void counters_start(void (*on_first_call)(void));

/* Points the stubs at the counters of THREAD, the calling one. */
void counters_enter_thread(struct thread *thread);

/* Points this thread's stubs at TABLE. */
void counters_use(const struct counter_table *table);

struct counter *counters_find(const struct counter_table *table, uintptr_t return_address, uint32_t tag);

/* THREAD's count of its calls of CALLEE that return to RETURN_ADDRESS, or NULL. A signal handler
 * may ask. */
const struct tally *counters_tally_of(const struct thread *thread, const struct function *callee,
                                      uintptr_t return_address);

/* Goes through the entries in use, starting and ending with NULL. */
const struct counter *counters_next(const struct counter_table *table, const struct counter *counter);

/* Called by a stub that found no entry; STUB is an address in it. NULL if the call cannot be counted. */
struct counter *counters_add(uintptr_t stub, uintptr_t return_address);

/* COUNTER has had CALLS more since last time, the last with RETURN_ADDRESS: gives it a quicker way if it has
 * earned one. No signal handler may interrupt this by another. */
void counters_promote(const struct counter *counter, uint64_t calls, uintptr_t return_address);

/* The next COUNTDOWN calls that TALLY counts need not ask timing_enter(). */
void counters_set_countdown(const struct tally *tally, int32_t countdown);

/* The program has begun to change its own code: all redirected calls go their old way again. Needs the lock.
 */
void counters_stop_redirects(void);

/* Drops the entries for calls from or into OBJECT, whose addresses another may take. Needs the lock. */
void counters_forget(struct thread *thread, const struct object *object);

#endif
