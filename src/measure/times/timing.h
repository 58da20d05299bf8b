/* src/measure/times/timing.h: times calls. It runs on the program's stack in the middle of its calls. Each
 * thread keeps a stack of its timed calls, matched by the stack pointer. */
#ifndef SRC_MEASURE_TIMES_TIMING_H
#define SRC_MEASURE_TIMES_TIMING_H

#include "src/measure/counts/counters.h"
#include "src/store/thread.h"

/* Gives THREAD its stack of calls. False if memory is short. */
bool timing_begin_thread(struct thread *thread);

/* A stub calls this once it has counted a call whose countdown has run out. SP is the caller's. Returns the
 * thunk to go through, or 0. */
uintptr_t timing_enter(struct counter *counter, uintptr_t *return_address, uintptr_t sp);

/* A thunk calls this when its function has returned. */
void timing_leave(uintptr_t sp);

/* An exception is leaving the innermost timed call. */
void timing_unwound(void);

/* longjmp is leaving the calls between two stack pointers. */
void timing_jumped(uintptr_t from, uintptr_t to);

/* If *RETURN_ADDRESS is a thunk's, puts the real one back. The calls that the thunk was to end are abandoned.
 */
void timing_release(uintptr_t *return_address, uintptr_t sp);

bool timing_in_progress(const struct thread *thread);

/* From the sampler, which has worked since START: brings the calls in progress up to date in the file, in
 * case the process is killed. */
void timing_sampled(struct thread *thread, uint64_t start);

/* The process ends in the middle of the calling thread's calls. */
void timing_close_all(struct thread *thread);

/* THREAD is dead. */
void timing_abandon_all(struct thread *thread);

#endif
