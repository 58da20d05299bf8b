/* src/measure/samples/samples.h: adds a sample to the file: to its thread's context tree, hot spots and
 * timeline. Runs in the signal handler. */
#ifndef SRC_MEASURE_SAMPLES_SAMPLES_H
#define SRC_MEASURE_SAMPLES_SAMPLES_H

#include "src/measure/thread.h"

/* Working room, so that the handler needs little stack. */
struct sample_space {
	struct unwinder unwinder;
	struct function *stack[SP_STACK_DEPTH_MAX];
};

bool samples_start(void);

void samples_add(struct thread *thread, struct sample_space *space, const void *signal_context,
                 uint64_t periods);

#endif
