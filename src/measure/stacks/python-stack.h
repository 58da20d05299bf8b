/* src/measure/stacks/python-stack.h: puts the calling thread's Python frames among its native ones. Each goes
 * just outside the call of the evaluator that runs it, so the innermost function is always native. */
#ifndef SRC_MEASURE_STACKS_PYTHON_STACK_H
#define SRC_MEASURE_STACKS_PYTHON_STACK_H

#include "src/measure/stacks/stacks.h"
#include "src/python/interpreter.h"

/* These need `interpreter`. */

static inline bool is_evaluator(const struct function *function)
{
	return function->object == interpreter->object && function->address &&
	       (function->address == interpreter->evaluator[0] ||
	        function->address == interpreter->evaluator[1]);
}

/* STACK has been walked from SP. With STACK_TO_OWNER only the innermost frame is added. */
void python_stack_add(struct stack *stack, enum stack_reach reach, uintptr_t sp);

/* What that would now give as `python_hash`, at less than half the cost. STACK must once have had Python's
 * frames. */
uint64_t python_stack_hash(struct stack *stack, uintptr_t sp);

/* After python_stack_add, for a system call on FUTEX: names the wait if it is for the GIL. */
void python_stack_name_wait(struct stack *stack, uintptr_t futex);

/* Then: adds the words of the C stack in which the evaluator keeps its place in the innermost frame. They
 * tell one Python line from another that has the same native stack, with no read of the interpreter's memory.
 */
void python_stack_note_position(const struct stack *stack, struct stack_words *words);

#endif
