/* src/base/lock.h: the recorder's one lock, for rare work: first calls, new threads, loading.
 * Its holder has all signals blocked, and a forked child finds it free. The sampler never takes it. */
#ifndef SRC_BASE_LOCK_H
#define SRC_BASE_LOCK_H

#include <stdbool.h>

bool lock_start(void);

/* The holder may take it again. */
void lock_take(void);
void lock_release(void);

/* Leaves all signals blocked. */
void lock_release_blocked(void);

#endif
