/* src/base/range.h: ranges of addresses, and where a thread's stacks lie. */
#ifndef SRC_BASE_RANGE_H
#define SRC_BASE_RANGE_H

#include <stdbool.h>
#include <stdint.h>

struct address_range {
	uintptr_t start, end;
};

static inline bool range_holds(struct address_range range, uintptr_t address)
{
	return address - range.start < range.end - range.start;
}

static inline bool ranges_overlap(struct address_range a, struct address_range b)
{
	return a.start < b.end && b.start < a.end;
}

enum {
	STACK_SIZE_MAX = 64 << 20 /* less than the gap that the kernel leaves below the main stack */
};

struct stack_extent {
	uintptr_t low, high;          /* the part of the thread's own stack that is known to be readable */
	bool complete;                /* the page below `low` is not */
	struct address_range signals; /* the alternate stack that the program has set */
};

/* Whether the code at SP comes after the code that ran at EARLIER, and not in its middle. A signal handler's
 * alternate stack may lie above what it interrupts, even inside the thread's own stack. */
static inline bool stack_is_past(const struct stack_extent *stack, uintptr_t sp, uintptr_t earlier)
{
	if (range_holds(stack->signals, sp) && !range_holds(stack->signals, earlier))
		return false;
	return earlier <= sp && (sp <= stack->high || earlier > stack->high);
}

/* The same where a handler may have been left by a jump. */
static inline bool stack_has_left(const struct stack_extent *stack, uintptr_t sp, uintptr_t earlier)
{
	return stack_is_past(stack, sp, earlier) ||
	       (range_holds(stack->signals, earlier) && !range_holds(stack->signals, sp));
}

#endif
