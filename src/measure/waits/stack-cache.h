/* src/measure/waits/stack-cache.h: the stacks with which a thread has made system calls. Unwinding takes
 * microseconds, so each is kept with the words that the unwinder went by: while those are the same, so is the
 * stack. */
#ifndef SRC_MEASURE_WAITS_STACK_CACHE_H
#define SRC_MEASURE_WAITS_STACK_CACHE_H

#include "src/arch/measure.h"
#include "src/measure/stacks/stacks.h"

enum {
	STACK_CACHE_BUCKETS = 64
};

struct known_stack {
	struct known_stack *next;
	uintptr_t pc, sp, fp, link;
	uint32_t epoch;
	uint16_t word_count, untimed_count;
	bool fp_matters;
	bool whole; /* and not only as far as the owner */
	/* Its Python frames may have changed though the words are the same. Only the innermost shows in
	 * those. */
	bool has_python;
	uint64_t python_hash;
	int64_t renewal;   /* of those: the ticks of waiting until they are read again */
	struct wait *wait; /* these two are the latest that were used with it */
	struct io *io;
	struct context *context;
	struct function *owner;
	struct stack_word words[]; /* its untimed calls follow them */
};

static inline struct counted_call *known_untimed_calls(struct known_stack *known)
{
	return (struct counted_call *)(known->words + known->word_count);
}

struct stack_cache {
	uint8_t *room;
	size_t used, size;
	struct known_stack *buckets[STACK_CACHE_BUCKETS];
};

/* NULL if FRAME's stack is not known as far as REACH. */
struct known_stack *stack_cache_find(const struct stack_cache *cache, const struct syscall_frame *frame,
                                     enum stack_reach reach);

/* Unwinds, with signals blocked. NULL if that fails or memory is short. Unless the caller is a signal handler
 * that has INTERRUPTED another user of the cache, earlier results are void afterwards. */
struct known_stack *stack_cache_add(struct stack_cache *cache, struct thread *thread,
                                    const struct syscall_frame *frame, enum stack_reach reach,
                                    bool interrupted);

/* Whether KNOWN, which has Python's frames, has those of this moment, and all of them. Needs all signals
 * blocked. */
bool stack_cache_is_current(const struct known_stack *known, struct thread *thread, uintptr_t sp);

/* Keeps KNOWN from being found again. */
void stack_cache_drop(struct stack_cache *cache, const struct syscall_frame *frame,
                      const struct known_stack *known);

#endif
