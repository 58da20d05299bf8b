/* src/measure/times/ancestry.h: finds what lies between a timed call and the timed call below it. Counted
 * calls there passed untimed and left no frame, yet one of them owns this call's time, and one may make it
 * recursive. */
#ifndef SRC_MEASURE_TIMES_ANCESTRY_H
#define SRC_MEASURE_TIMES_ANCESTRY_H

#include "src/measure/counts/tally.h"
#include "src/unwind/unwind.h"

struct ancestry {
	struct activity *owner; /* NULL if no counted call is in progress */
	bool recursive;
};

/* From now on some of TALLY's calls pass untimed. */
void ancestry_note_thinned(struct thread *thread, struct tally *tally);

/* The counted but untimed call whose frame UNWINDER has just left, or NULL. After a tail call its callee is
 * not the function that the unwinder found there. */
struct tally *ancestry_untimed_call(struct thread *thread, const struct unwinder *unwinder);

/* The thread must be marked busy. */
struct ancestry ancestry_of(struct thread *thread, const struct tally *tally, uintptr_t return_address,
                            uintptr_t sp, uintptr_t fp);

/* The same without unwinding. It misses an untimed ancestor that calls through functions that are not
 * counted. */
struct ancestry ancestry_guess(struct thread *thread, const struct tally *tally);

#endif
