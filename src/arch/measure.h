/* src/arch/measure.h: the assembly through which stubs, thunks and signals reach the measuring code. */
#ifndef SRC_ARCH_MEASURE_H
#define SRC_ARCH_MEASURE_H

#include "src/arch/arch.h"

/* From a stub: finds the call's counter, counts, and calls timing_enter() when that is due. */
extern const char arch_count[];
/* From a thunk whose function has returned: calls timing_leave(). */
extern const char arch_leave[];

/* Calls TARGET, which must keep every register, COUNT times from one call site. */
void arch_call_repeatedly(uintptr_t target, size_t count);
extern const char arch_repeated_call_return[], arch_empty_function[];

/* The end of a signal handler. */
void arch_signal_return(void);

#endif
