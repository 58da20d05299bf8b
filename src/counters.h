/* src/counters.h: each thread's hash table from return address and probe to a count in the file.
 * Stubs search it in assembly. Entries never move and old tables stay mapped, because a signal handler may
 * add to it between two instructions of a stub. */
#ifndef SRC_COUNTERS_H
#define SRC_COUNTERS_H

#include "src/arch/layout.h"
#include "src/object.h"

struct counter {
	uintptr_t return_address;
	uint32_t tag;      /* the probe's; 0 marks an empty entry */
	int32_t countdown; /* calls to let pass before timing_enter() is asked */
	uint64_t *calls;
	struct tally *tally;
};

_Static_assert(offsetof(struct counter, tag) == COUNTER_TAG &&
                       offsetof(struct counter, calls) == COUNTER_CALLS &&
                       offsetof(struct counter, countdown) == COUNTER_COUNTDOWN &&
                       sizeof(struct counter) == COUNTER_SIZE,
               "src/arch/layout.h is out of step");

/* A search starts (uint32_t)return_address * tag & mask bytes in, and goes up to the first empty entry. */
struct counter_table {
	struct counter *entries;
	uint32_t mask;
	uint32_t used;
};

struct thread;

/* A forked child finds the table zeroed, so its first call misses and no stub has to check for a fork. */
extern __thread struct counter_table counter_table;

/* Points this thread's stubs at TABLE. */
void counters_use(const struct counter_table *table);

struct counter *counters_find(const struct counter_table *table, uintptr_t return_address, uint32_t tag);

/* Called by a stub that found no entry; STUB is an address in it. NULL if the call cannot be counted. */
struct counter *counters_add(uintptr_t stub, uintptr_t return_address);

/* Drops the entries for calls from or into OBJECT, whose addresses another may take. Needs the lock. */
void counters_forget(struct counter_table *table, const struct object *object);

#endif
