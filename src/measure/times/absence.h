/* src/measure/times/absence.h: notices time that a thread spends off the CPU, or without reading the clock,
 * while some of its calls pass untimed. All times are in ticks, and the thread is the calling one. */
#ifndef SRC_MEASURE_TIMES_ABSENCE_H
#define SRC_MEASURE_TIMES_ABSENCE_H

#include "src/measure/thread.h"

/* Finds out whether the thread has been off the CPU since the last poll. WAITS is the kernel's count. */
void absence_poll(struct thread_pace *pace, uint64_t now, uint64_t waits);
void absence_poll_now(struct thread *thread, uint64_t now);

/* More than pace_limits.lapse has passed since the last clock reading. IN_CALL says that a timed call ends.
 */
void absence_note_gap(struct thread *thread, uint64_t now, bool in_call);

/* From the sampler: how long the thread has run since its last clock reading, if that is remarkably long. */
uint64_t absence_silence(const struct thread *thread);

/* Whether FRAME lost its time to another process or to a sample, which says nothing of other calls. */
bool absence_disturbed(struct thread *thread, const struct frame *frame, uint64_t duration, uint64_t now);

/* Another process may take the CPU during any call alike. So of the time lost that way since the last timed
 * call of FRAME's site, its untimed calls get the share that they had of the rest. */
void absence_share_preemption(struct thread *thread, const struct frame *frame);

#endif
