/* src/handlers.h: what the recorder does as the program enters certain functions of the C runtime.
 * A new hook is one handler and one row in src/handlers.c. */
#ifndef SRC_HANDLERS_H
#define SRC_HANDLERS_H

#include <stdbool.h>

/* Tells the lower layers where hooks, stubs and thunks lead, and what to do for each thread. Before any
 * object is patched. */
bool handlers_start(void);

/* Once the C library is ready: asks it to tell of each fork. */
void handlers_watch_forks(void);

#endif
