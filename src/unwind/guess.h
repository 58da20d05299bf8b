/* src/unwind/guess.h: leaves a frame that has no unwind data, by its frame pointer or by a short search of
 * the stack for its return address. Between objects_hold() and objects_release(). */
#ifndef SRC_UNWIND_GUESS_H
#define SRC_UNWIND_GUESS_H

#include "src/arch/arch.h"

enum guess {
	GUESS_NONE, /* nothing passed the checks */
	GUESS_END,  /* a chain of frame pointers has ended */
	GUESS_BY_FRAME_POINTER,
	GUESS_BY_SEARCH,
};

struct unknown_frame {
	struct registers *registers;
	bool pc_is_exact;
	bool in_chain; /* it was reached by a frame pointer */
	bool (*read)(void *context, uint64_t address, uint64_t *word);
	void *context;
};

/* Where it succeeds, it makes the registers the caller's. Unless ARCH_CALL_PUSHES, the stack pointer is then
 * only a lower bound. */
enum guess guess_caller(const struct unknown_frame *frame);

/* Whether ADDRESS lies right after a call instruction in some loaded file. */
bool follows_call(uintptr_t address);

#endif
