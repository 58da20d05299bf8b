/* src/measure/history/long-calls.h: notes single calls that took long. A timed call tells its own length. An
 * untimed one shows itself by being in two stacks of a thread, with no new call at its site in between; the
 * two ends of a wait count as two stacks. Takes no lock. */
#ifndef SRC_MEASURE_HISTORY_LONG_CALLS_H
#define SRC_MEASURE_HISTORY_LONG_CALLS_H

#include "libprof/shared/format-history.h"
#include "src/store/thread.h"

enum {
	FOLLOWED_CALLS_MAX = 256
};

/* A counted call in progress. */
struct counted_call {
	const struct sp_calls *record;
	sp_ref ref, callee;
	sp_ref caller; /* or 0 */
};

/* A stretch of a thread's time. The blocked ticks are the thread's sum at each end. */
struct stretch {
	uint64_t start, end;
	uint64_t blocked_before, blocked_after;
};

/* SP_LONG_CALL_NS in ticks. */
extern uint64_t long_call_ticks;

bool long_calls_start(void);

void long_calls_add_timed(const struct thread *thread, const struct counted_call *call,
                          const struct stretch *time);

/* THREAD was in the COUNT untimed CALLS, innermost first, throughout TIME. That is an instant for a
 * sample. */
void long_calls_see(struct thread *thread, const struct counted_call *calls, size_t count,
                    const struct stretch *time);

#endif
