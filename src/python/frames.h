/* src/python/frames.h: walks the calling thread's Python frames. It calls nothing in the interpreter, takes
 * none of its locks, and reads its memory only through the kernel. A signal may come while a frame is being
 * linked in: frames that do not join up with their callers are left out. */
#ifndef SRC_PYTHON_FRAMES_H
#define SRC_PYTHON_FRAMES_H

#include "libprof/shared/format.h"
#include "src/python/copies.h"
#include "src/python/layout.h"

struct python_frame {
	uintptr_t code;     /* not yet checked */
	uintptr_t position; /* of the current instruction: its address, or its offset in the bytecode */
	/* An address in the native frame of the evaluator's call that runs it; 0 if that is to be counted
	 * out. */
	uintptr_t anchor;
	bool in_generator;
};

struct python_frames {
	size_t count;
	bool cut;                                   /* there are more */
	struct python_frame at[SP_STACK_DEPTH_MAX]; /* innermost first */
	struct copies copies;
};

/* SP is the stack pointer of the code that was interrupted. From there to READABLE_END, which may be SP, the
 * stack is read in place. */
void python_walk(const struct python_layout *layout, struct python_frames *frames, uintptr_t sp,
                 uintptr_t readable_end);

#endif
