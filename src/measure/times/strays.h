/* src/measure/times/strays.h: finds the rare long calls of a hot site that pass untimed, which a random
 * subset would miss.
 *
 * One that runs on the CPU is seen by the sampler. One that blocks, or is too short for the sampler, leaves
 * only a gap between clock readings. The sites that were in use around a gap are blamed for it, as doubt. If
 * gaps recur, the thread keeps a vigil in which it times every call, until a site is convicted or cleared. */
#ifndef SRC_MEASURE_TIMES_STRAYS_H
#define SRC_MEASURE_TIMES_STRAYS_H

#include "src/measure/thread.h"

/* The thread has blocked since TALLY's last timed call, and one that stands for WEIGHT now begins. */
void strays_weigh_block(struct thread_pace *thread, struct tally *tally, uint64_t weight);

/* Whether to time the site's next call whatever its period. */
bool strays_keep_vigil(struct thread_pace *thread, struct site_pace *site);

/* FRAME's site is under blame. If this call is as long as the gaps, they were its own: adds them to its time.
 */
bool strays_convict(struct thread *thread, const struct frame *frame, uint64_t duration, uint64_t now);

/* Whether the sampler would have found a call like the one since START, had it passed untimed. */
bool strays_outlasts_sample(const struct thread *thread, uint64_t duration, uint64_t start);

/* From the sampler: an untimed call of TALLY's is in progress after that SILENCE, in a sample worth PERIODS.
 * If the call proves long, adds its time to the tally and returns that. */
uint64_t strays_sight(struct tally *tally, uint64_t silence, uint64_t periods);

/* The thread ends: its last untimed calls will never be followed by a timed one. */
void strays_finish(struct thread *thread);

/* The same for another thread, which may be asleep as the process ends. Needs the lock. */
void strays_leave_behind(struct thread *thread);

/* How many of WEIGHT calls may be taken to have lasted DURATION, as an unusually long timed one did. Mostly
 * an interrupt made it so; if not, the samples have seen the others, unless the thread slept in them. */
uint64_t strays_credible_weight(struct thread *thread, const struct tally *tally, uint64_t duration,
                                uint64_t weight, uint64_t now);

#endif
