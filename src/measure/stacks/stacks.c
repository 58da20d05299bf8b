#include "src/measure/stacks/stacks.h"

#include "src/base/memory.h"
#include "src/measure/counts/counters.h"
#include "src/measure/counts/tally.h"
#include "src/measure/stacks/python-stack.h"
#include "src/objects/objects.h"
#include "src/patch/thunks.h"
#include "src/store/store.h"

enum {
	CONTEXTS_MAX = 1 << 20
};

static struct {
	unsigned context_count;
	bool spare_is_lent;
	struct stack *spare;
} * shared;

bool stacks_start(void)
{
	shared = memory_per_process(sizeof *shared);
	return shared;
}

struct stack *stack_of(struct thread *thread)
{
	if (!thread->stack_room)
		thread->stack_room = memory_per_process(sizeof *thread->stack_room);
	if (thread->stack_room)
		thread->stack_room->thread = thread;
	return thread->stack_room;
}

/* Python's frames are compared with what the room has kept of them. */
struct stack *stack_borrow(struct thread *thread)
{
	if (thread->stack_room || interpreter || !threads_are_several() ||
	    __atomic_exchange_n(&shared->spare_is_lent, true, __ATOMIC_ACQUIRE))
		return stack_of(thread);
	if (!shared->spare)
		PUBLISH(shared->spare, memory_per_process(sizeof *shared->spare));
	if (shared->spare)
		shared->spare->thread = thread;
	return shared->spare;
}

void stack_return(struct stack *stack)
{
	if (stack && stack == LOAD(shared->spare))
		PUBLISH(shared->spare_is_lent, false);
}

static bool is_runtime(const struct function *function)
{
	return function->object->flags & (SP_LIBRARY_RUNTIME | SP_LIBRARY_RECORDER);
}

static struct function *timed_function(const struct thunk *thunk)
{
	struct object *object = objects_place_at(thunk->callee).object;

	return object && LOAD(object->state) == OBJECT_OPEN ? function_at(object, thunk->callee) : NULL;
}

/* A function that has left by a tail call has no frame, though its call goes on. CALLED is what the next
 * frame out is known to have called. */
static void add_tail_caller(struct stack *stack, struct function *called)
{
	const struct function *found = stack->depth ? stack->functions[stack->depth - 1] : NULL;

	/* In a stub or a PLT the function has yet to begin. */
	if (called && found && called != found && stack->depth < SP_STACK_DEPTH_MAX - 1 &&
	    found->object != recorder_object &&
	    !object_plt_at(found->object, found->object->bias + found->address)) {
		if (LOAD(interpreter))
			stack->frame_ends[stack->depth] = stack->frame_ends[stack->depth - 1];
		stack->functions[stack->depth++] = called;
	}
}

static bool works_for_python(const struct function *function)
{
	return function->object->flags & SP_LIBRARY_INTERPRETER;
}

static bool reaches_owner(const struct function *function)
{
	return !is_runtime(function) && (!works_for_python(function) || is_evaluator(function));
}

/* The functions from FIRST on return to RETURN_ADDRESS, in the frame that the unwinder has just named. */
static void add_untimed_calls(struct stack *stack, size_t first, uintptr_t return_address)
{
	for (size_t i = first; i < stack->depth && stack->untimed_count < SP_STACK_DEPTH_MAX; i++) {
		const struct function *caller =
		        i + 1 < stack->depth ? stack->functions[i + 1] : stack->unwinder.function;
		const struct tally *tally =
		        counters_tally_of(stack->thread, stack->functions[i], return_address);

		if (tally)
			stack->untimed[stack->untimed_count++] =
			        (struct counted_call){ tally->record, tally->ref, stack->functions[i]->ref,
				                       caller->ref };
	}
}

bool stack_walk(struct stack *stack, enum stack_reach reach)
{
	struct unwinder *unwinder = &stack->unwinder;
	enum unwind_result result = UNWIND_MORE;
	const struct thunk *thunk = NULL;
	uintptr_t sp = unwinder->registers.value[ARCH_DWARF_SP];
	size_t certain = 0, certain_untimed = 0;

	stack->depth = stack->untimed_count = 0;
	unwinder->may_guess = true;
	stack->has_python = false;
	stack->runtime_caller = NULL;
	for (size_t steps = 0;
	     result == UNWIND_MORE && steps < SP_STACK_DEPTH_MAX && stack->depth < SP_STACK_DEPTH_MAX;
	     steps++) {
		uintptr_t return_address = unwinder->registers.pc;
		size_t callee = stack->depth - 1;
		bool guessed = unwinder->guessed, words_guessed = unwinder->words && unwinder->words->guessed;

		result = unwind_step(unwinder);
		if (!unwinder->function)
			break;
		add_tail_caller(stack, thunk ? timed_function(thunk) : unwinder->called);
		if (!thunk)
			add_untimed_calls(stack, callee, return_address);
		thunk = unwinder->thunk;
		/* All of the recorder is one function, and what it calls is its own time. */
		if (unwinder->function->object == recorder_object)
			stack->depth = 0;
		if (!stack->depth)
			stack->address =
			        unwinder->function->object == recorder_object ? 0 : unwinder->function_pc;
		if (!stack->runtime_caller && !is_runtime(unwinder->function) && stack->depth &&
		    stack->functions[stack->depth - 1]->object->flags & SP_LIBRARY_RUNTIME &&
		    is_runtime(stack_owner(stack))) {
			stack->runtime_caller = unwinder->function;
			stack->runtime_call = unwinder->function_pc;
		}
		if (LOAD(interpreter)) /* it would cost every other thread a page */
			stack->frame_ends[stack->depth] = unwinder->registers.value[ARCH_DWARF_SP];
		stack->functions[stack->depth++] = unwinder->function;
		certain = guessed ? smaller(certain, stack->depth) : stack->depth;
		certain_untimed = guessed ? certain_untimed : stack->untimed_count;
		if (reach == STACK_TO_OWNER && reaches_owner(unwinder->function)) {
			/* How the owner's frame was left does not matter. */
			if (unwinder->words)
				unwinder->words->guessed = words_guessed;
			break;
		}
	}
	/* A guess is believed only if it leads to the thread's start. */
	if (result == UNWIND_LOST && stack->depth > certain) {
		stack->depth = certain;
		stack->untimed_count = smaller(stack->untimed_count, certain_untimed);
	}
	stack->guessed = stack->depth > certain;
	/* The recorder starts work on the program before it knows the loader that called it. */
	stack->cut = stack->depth && result != UNWIND_END && stack->functions[0]->object != recorder_object;
	if (UNLIKELY(interpreter) && stack->depth && may(MAY_USE_THREAD))
		python_stack_add(stack, reach, sp);
	return stack->depth;
}

struct function *stack_owner(const struct stack *stack)
{
	size_t i = 0;

	while (i + 1 < stack->depth && is_runtime(stack->functions[i]))
		i++;
	for (size_t k = i; stack->has_python && k < stack->depth; k++)
		if (!is_runtime(stack->functions[k]) && !works_for_python(stack->functions[k]))
			return stack
			        ->functions[stack->functions[k]->object->flags & SP_LIBRARY_PYTHON ? k : i];
	return stack->functions[i];
}

/* NULL if there is no room for it. An outermost context always has room. */
static struct context *context_of(struct thread *thread, struct context *parent,
                                  const struct function *function, unsigned flags)
{
	struct trie **siblings = parent ? &parent->children : &thread->contexts;
	struct context *context = trie_find(siblings, (uintptr_t)function, flags);

	if (context || (parent && LOAD(shared->context_count) >= CONTEXTS_MAX))
		return context;
	if (!(context = memory_per_process(sizeof *context)) ||
	    !(context->record = store_add(sizeof *context->record, SP_LOST_SAMPLES, &context->ref)))
		return NULL;
	ADD(shared->context_count, 1);
	context->record->parent = parent ? parent->ref : thread->ref;
	context->record->function = function->ref;
	store_finish(context->record, SP_CONTEXT, flags);
	return trie_add(siblings, &context->node, (uintptr_t)function, flags);
}

struct context *stack_context(struct thread *thread, const struct stack *stack)
{
	size_t depth = stack->depth;
	struct context *context =
	        context_of(thread, NULL, stack->functions[--depth],
	                   (stack->cut ? SP_CONTEXT_CUT : 0) | (stack->guessed ? SP_CONTEXT_GUESSED : 0));

	while (context && depth)
		context = context_of(thread, context, stack->functions[--depth], 0);
	if (context)
		return context;
	store_lose(SP_LOST_STACKS);
	return context_of(thread, NULL, stack->functions[0], SP_CONTEXT_CUT);
}
