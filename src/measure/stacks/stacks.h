/* src/measure/stacks/stacks.h: takes a thread's stack, for a sample or a wait, and finds its node in the
 * thread's calling-context tree. The thread is the calling one, and has signals blocked. */
#ifndef SRC_MEASURE_STACKS_STACKS_H
#define SRC_MEASURE_STACKS_STACKS_H

#include "src/measure/history/long-calls.h"
#include "src/store/thread.h"
#include "src/unwind/unwind.h"

struct context {
	struct trie node;
	struct trie *children;
	struct sp_context *record;
	sp_ref ref;
};

static inline struct function *context_function(const struct context *context)
{
	return (struct function *)context->node.key[0];
}

enum {
	STACK_WORDS_MAX = 1024
};

/* Working room, so that a signal handler needs little stack. */
struct stack {
	const struct thread *thread;
	struct unwinder unwinder;
	size_t depth;
	bool cut;     /* the walk did not reach the thread's start */
	bool guessed; /* it passed code without unwind data */
	bool has_python;
	uint64_t python_hash; /* of those frames */
	struct python_room *python;
	uint64_t address; /* in the innermost function, at link time */
	/* If that is the runtime's: the innermost frame outside it, or NULL, and the call that it has made.
	 */
	struct function *runtime_caller;
	uint64_t runtime_call;
	size_t untimed_count;
	struct function *functions[SP_STACK_DEPTH_MAX]; /* innermost first */
	struct counted_call
	        untimed[SP_STACK_DEPTH_MAX];      /* likewise: the counted calls that are not being timed */
	struct stack_word words[STACK_WORDS_MAX]; /* for unwinder.words */
	uintptr_t frame_ends[SP_STACK_DEPTH_MAX]; /* of the native ones, before Python's are added */
};

enum stack_reach {
	STACK_WHOLE,
	STACK_TO_OWNER, /* as far as stack_owner() needs */
};

bool stacks_start(void);

/* THREAD's own room; NULL if memory is short. */
struct stack *stack_of(struct thread *thread);

/* The same, but a thread that has none yet gets the spare one if that is free: most idle threads never need
 * their own. Signals must be blocked until it has been returned. */
struct stack *stack_borrow(struct thread *thread);
void stack_return(struct stack *stack);

/* Fills STACK from its unwinder, which has been started. False if not even one function could be named.
 * Between objects_hold() and objects_release(). */
bool stack_walk(struct stack *stack, enum stack_reach reach);

/* The innermost function outside the C and C++ runtime; without one, the outermost. What the interpreter does
 * for a Python function is that function's. */
struct function *stack_owner(const struct stack *stack);

/* NULL if memory is short. */
struct context *stack_context(struct thread *thread, const struct stack *stack);

#endif
