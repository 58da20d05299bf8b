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

/* Adds to where a sample has fallen. Signals must be blocked. */
void samples_add_periods(struct thread *thread, const struct sample *sample, uint64_t periods,
                         unsigned samples);

#endif
