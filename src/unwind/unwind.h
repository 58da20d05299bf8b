/* src/unwind/unwind.h: walks a stack by .eh_frame, through the recorder's stubs and thunks. Safe in a
 * signal handler, between objects_hold() and objects_release(). It reads only memory that it has shown
 * readable. */
#ifndef SRC_UNWIND_UNWIND_H
#define SRC_UNWIND_UNWIND_H

#include "src/unwind/unwind-cache.h"

/* The part of a thread's stack that is known to be readable. */
struct stack_extent {
	uintptr_t low, high;
	bool complete; /* the page below `low` is not */
};

/* Large: keep it off the stack. */
struct unwinder {
	struct registers registers;
	struct function *function; /* of the frame that the last step left; NULL if memory is short */
	uintptr_t function_pc;     /* where in it, at link time */
	const struct thunk *thunk; /* that frame returns through, or NULL */
	/* The rest is private. */
	bool pc_is_exact; /* and not a return address */
	struct stack_extent *stack;
	uintptr_t floor, checked_page;
	struct simple_rule rule;
	const struct eh_frame *frames;
	uint64_t caller_values[EH_REGISTERS];
	struct eh_fde fde;
	struct eh_walk walk;
};

enum unwind_result {
	UNWIND_MORE,
	UNWIND_END,  /* that was the thread's outermost frame */
	UNWIND_LOST, /* its caller cannot be found */
};

/* HERE is on the calling thread's stack. That is the main stack, or one with the thread's TLS at its top. */
void stack_extent_start(struct stack_extent *stack, uintptr_t here, uintptr_t main_top, uintptr_t tls);

void unwind_from_signal(struct unwinder *unwinder, struct stack_extent *stack, const void *context);
void unwind_from_call(struct unwinder *unwinder, struct stack_extent *stack, uintptr_t return_address,
                      uintptr_t sp, uintptr_t fp);

/* Names the current frame and moves to its caller. */
enum unwind_result unwind_step(struct unwinder *unwinder);

#endif
