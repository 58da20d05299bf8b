/* src/measure/samples/samples.h: adds a sample to the file: to its thread's context tree, hot spots and
 * timeline. Runs in the signal handler. */
#ifndef SRC_MEASURE_SAMPLES_SAMPLES_H
#define SRC_MEASURE_SAMPLES_SAMPLES_H

#include "src/store/thread.h"

void samples_add(struct thread *thread, const void *signal_context, uint64_t periods);

#endif
