/* src/sampling/interrupted.h: lets the program's unwinder leave a signal handler that interrupted a stub.
 *
 * Stubs have no unwind data, so the unwinder would stop there: a thread that is cancelled asynchronously
 * would skip its clean-up, and an exception thrown for a fault in a displaced instruction would be fatal. */
#ifndef SRC_INTERRUPTED_H
#define SRC_INTERRUPTED_H

#include "src/hooks.h"

/* CALL begins an unwinding. If it comes from a handler that interrupted the recorder, makes the signal's
 * frame name the place that the program had reached. That handler must not return afterwards. */
void interrupted_prepare_unwinding(const struct hooked_call *call);

#endif
