/* src/measure/samples/samples.h: adds a sample to the file: to its thread's context tree, hot spots and
 * timeline. Runs in the signal handler. */
#ifndef SRC_MEASURE_SAMPLES_SAMPLES_H
#define SRC_MEASURE_SAMPLES_SAMPLES_H

#include "src/store/thread.h"

/* Where a sample fell. */
struct sample {
	struct context *context;   /* NULL if there was no room */
	struct function *function; /* NULL if there was no sample */
	uint64_t address;
	struct function *runtime_caller;
	uint64_t runtime_call;
};

struct sample samples_add(struct thread *thread, const void *signal_context, uint64_t periods);

/* For PERIODS that no sample has met. They go to the thread's busiest system call if that took most of them,
 * or else to LATEST if they at most double the thread's samples. False if neither. Signals must be blocked.
 */
bool samples_add_missed(struct thread *thread, const struct sample *latest, uint64_t periods);

#endif
