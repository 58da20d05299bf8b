/* src/arch/measure.h: the assembly through which stubs, thunks and signals reach the measuring code. */
#ifndef SRC_ARCH_MEASURE_H
#define SRC_ARCH_MEASURE_H

#include "src/arch/arch.h"

/* From a stub: finds the call's counter, counts, and calls timing_enter() when that is due. */
extern const char arch_count[];
/* From a thunk whose function has returned: calls timing_leave(). */
extern const char arch_leave[];

/* What the probes around a system call show to src/measure/waits/. */
struct syscall_frame {
	long value;             /* the call's number before it, and its result after it */
	uintptr_t arguments[4]; /* before it */
	uintptr_t pc;           /* just past the instruction, like a return address */
	uintptr_t sp, fp;
	uintptr_t link; /* the register for a return address, where the CPU has one; else 0 */
	uintptr_t stub; /* after the call, an address in its stub */
};

/* From those probes' stubs, in the order of enum syscall_probe. */
extern const char arch_before_syscall[], arch_after_syscall[], arch_after_unseen_syscall[],
        arch_before_cancellable_syscall[];

/* Calls TARGET, which must keep every register, COUNT times from one call site. */
void arch_call_repeatedly(uintptr_t target, size_t count);
extern const char arch_repeated_call_return[], arch_empty_function[];

/* The end of a signal handler. */
void arch_signal_return(void);

#endif
