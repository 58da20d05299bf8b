/* src/python/thread-state.h: finds the calling thread's PyThreadState, whether or not it holds the GIL. */
#ifndef SRC_PYTHON_THREAD_STATE_H
#define SRC_PYTHON_THREAD_STATE_H

#include "src/python/copies.h"
#include "src/python/layout.h"

/* A copy of its first PYTHON_THREAD_MAX bytes, as from copies_get; NULL if the thread has none. */
const uint8_t *python_thread_state(const struct python_layout *layout, struct copies *copies);

#endif
