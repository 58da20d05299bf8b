/* libprof/shared/format-history.h: the records that tell when things happened. Part of format.h's layout.
 *
 * All records of one type make one table of bounded size, whose entries are in no order. Each entry has a
 * level, and so has the table: the highest `flags` of its records. Only entries of at least the table's level
 * count; the others are free room. So one store thins a full table out, and it is valid at every instant.
 * Unlike all other references, those in an entry may point forwards. */
#ifndef LIBPROF_SHARED_FORMAT_HISTORY_H
#define LIBPROF_SHARED_FORMAT_HISTORY_H

#include "libprof/shared/format.h"

enum {
	/* An entry starts with a stamp: the clock, with the level in its low bits. 0 while it is written. */
	SP_LEVEL_MASK = 63,
	SP_SHARE_WHOLE = 1 << 16,
	SP_SHARE_UNCHECKED = SP_SHARE_WHOLE + 1,
	SP_LONG_CALL_RANKED = 8, /* see struct sp_long_call */
};

/* An entry of SP_EVENTS: a sample, or a system call. A thread adds up the ticks of each sort, and an event's
 * level is the highest bit that it changed in that sum. A table of level L thus holds every event of 2^L
 * ticks or more, and for each 2^L ticks of the shorter ones a single one, which stands for them. */
struct sp_event {
	uint64_t stamp; /* of its end */
	sp_ref what;    /* the SP_CONTEXT of a sample, or the SP_WAIT of a system call */
	union {
		uint32_t periods;     /* of a sample */
		uint32_t slept_share; /* of a call: the part of SP_SHARE_WHOLE that it was off the CPU */
	};
	union {
		sp_ref hotspots[2]; /* those that a sample added to, or 0 */
		uint64_t ticks;     /* of a call */
	};
};

enum sp_long_call_flag {
	/* It was not timed: `ticks` reaches from the first stack that it was seen in to the last. */
	SP_CALL_SIGHTED = 1 << 0,
	SP_CALL_BEGINS_WITH_SAMPLE = 1 << 1, /* and not with a system call */
	SP_CALL_ENDS_WITH_SAMPLE = 1 << 2,
	SP_CALL_OPEN = 1 << 3, /* no later stack has been seen without it */
};

/* An entry of SP_LONG_CALLS: one counted call of SP_LONG_CALL_NS or more. Its level is the highest bit of
 * `ticks`, or more if it was among the SP_LONG_CALL_RANKED longest of its function so far. */
struct sp_long_call {
	uint64_t stamp; /* of its start */
	uint64_t ticks;
	uint64_t blocked_ticks; /* estimated from its thread's system calls */
	sp_ref calls;           /* an SP_CALLS, which gives the thread and the site */
	sp_ref caller;          /* the SP_FUNCTION above it, if it was seen in a stack; else 0 */
	uint32_t tid;
	uint16_t flags; /* enum sp_long_call_flag */
	/* The gaps to the stacks before and after it, where it was not: it may be that much longer. */
	uint16_t unseen_ms;
};

#endif
