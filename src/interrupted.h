/* src/interrupted.h: lets the program's unwinder leave a signal handler that interrupted a stub.
 *
 * Stubs have no unwind data, so the unwinder would stop there: a thread that is cancelled asynchronously
 * would skip its clean-up, and an exception thrown for a fault in a displaced instruction would be fatal. */
#ifndef SRC_INTERRUPTED_H
#define SRC_INTERRUPTED_H

#include "src/patch/hooks.h"

/* CALL begins an unwinding. If it comes from a handler that interrupted the recorder, makes the signal's
 * frame name the place that the program had reached. */
void interrupted_prepare_unwinding(struct hooked_call *call);

/* An exception has been caught. If that was inside the handler, which may now return, puts its frame back. */
void interrupted_end_unwinding(struct hooked_call *call);

/* An unwinding goes on after a clean-up, which may have ended another and so put the frame back. */
void interrupted_resume_unwinding(struct hooked_call *call);

#endif
