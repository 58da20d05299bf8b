/* src/measure/times/timing.h: times calls. It runs on the program's stack in the middle of its calls, with no
 * lock and no system call. Each thread keeps a stack of its timed calls, matched by the stack pointer. */
#ifndef SRC_MEASURE_TIMES_TIMING_H
#define SRC_MEASURE_TIMES_TIMING_H

#include "src/measure/thread.h"

void timing_start_thread(struct thread *thread);

/* A stub calls this once it has counted a call whose countdown has run out. SP and FP are the caller's.
 * Returns the thunk to go through, or 0. */
uintptr_t timing_enter(struct counter *counter, uintptr_t *return_address, uintptr_t sp, uintptr_t fp);

/* A thunk calls this when its function has returned. */
void timing_leave(uintptr_t sp);

/* An exception is leaving the innermost timed call. */
void timing_unwound(void);

/* longjmp is leaving the calls between two stack pointers. */
void timing_jumped(uintptr_t from, uintptr_t to);

/* If *RETURN_ADDRESS is a thunk's, puts the real one back. The calls that the thunk was to end are timed up
 * to here, and the rest of them is doubt. */
void timing_release(uintptr_t *return_address, uintptr_t sp);

/* From the sampler: brings the calls in progress up to date in the file, in case the process is killed. */
void timing_refresh(struct thread *thread);

/* The calling thread ends. */
void timing_end_thread(struct thread *thread);

/* The process ends in the middle of the calling thread's calls. */
void timing_close_all(struct thread *thread);

/* THREAD is dead. */
void timing_abandon_all(struct thread *thread);

#endif
