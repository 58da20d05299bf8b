/* src/base/lock.h: the recorder's one lock, for rare work: first calls, new threads, loading.
 * Its holder has all signals blocked, and a forked child finds it free. The sampler never takes it. */
#ifndef SRC_BASE_LOCK_H
#define SRC_BASE_LOCK_H

#include <stdbool.h>

bool lock_start(void);

/* The holder may take it again. */
void lock_take(void);
/* For work that a signal handler may ask for. Without MAY_CALL_KERNEL signals stay open, so the caller may
 * have interrupted the holder, or the holder may never come back: this then fails. So it does at the very
 * end of a stack. */
bool lock_try(void);
void lock_release(void);

/* Leaves all signals blocked. */
void lock_release_blocked(void);

#endif
