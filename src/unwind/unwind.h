/* src/unwind/unwind.h: walks a stack by .eh_frame, through the recorder's stubs and thunks. Safe in a
 * signal handler, between objects_hold() and objects_release(). It reads only memory that it has shown
 * readable. */
#ifndef SRC_UNWIND_UNWIND_H
#define SRC_UNWIND_UNWIND_H

#include "src/unwind/unwind-cache.h"

struct stack_word {
	const uintptr_t *at;
	uintptr_t value;
};

/* The words of the stack that a walk has gone by: return addresses, and frame pointers that located a frame.
 */
struct stack_words {
	struct stack_word *at;
	size_t count, capacity; /* the count goes on past the capacity */
	bool first_fp_matters;
	bool irregular;             /* some frame was located by other words as well */
	bool guessed;               /* some step had no unwind data to go by */
	struct stack_word saved_fp; /* private: where the frame pointer was read, until that matters */
	bool fp_restored;
};

void stack_words_add(struct stack_words *words, struct stack_word word);

/* Large: keep it off the stack. */
struct unwinder {
	struct registers registers;
	struct function *function; /* of the frame that the last step left; NULL if memory is short */
	uintptr_t function_pc;     /* where in it, at link time */
	const struct thunk *thunk; /* that frame returns through, or NULL */
	struct function *called;   /* the counted function that its call instruction names, or NULL */
	struct stack_words *words; /* may be set once it is started */
	bool may_guess;            /* likewise: whether to go on through code without unwind data */
	bool guessed;              /* some step has done so */
	/* The rest is private. */
	bool in_chain;    /* the last step went by a frame pointer */
	bool sp_is_bound; /* the stack pointer is only known to be no lower */
	uint8_t doubtful; /* steps that have yet to bear out a search */
	bool pc_is_exact; /* and not a return address */
	struct stack_extent *stack;
	uintptr_t floor, checked_page, copied_from;
	uint64_t copy[128]; /* of a stack other than the thread's own */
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

void unwind_from_signal(struct unwinder *unwinder, struct stack_extent *stack, const void *context);
void unwind_from_call(struct unwinder *unwinder, struct stack_extent *stack, uintptr_t return_address,
                      uintptr_t sp, uintptr_t fp);

/* After that, where the CPU has a register for the return address and the code has not saved it. */
void unwind_set_link(struct unwinder *unwinder, uintptr_t link);

/* Names the current frame and moves to its caller. */
enum unwind_result unwind_step(struct unwinder *unwinder);

#endif
