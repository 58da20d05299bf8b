#include "src/measure/stacks/stacks.h"

#include "src/base/memory.h"
#include "src/measure/counts/counters.h"
#include "src/measure/counts/tally.h"
#include "src/objects/objects.h"
#include "src/patch/thunks.h"
#include "src/store/store.h"

enum {
	CONTEXTS_MAX = 1 << 20
};

static unsigned *context_count;

bool stacks_start(void)
{
	context_count = memory_per_process(sizeof *context_count);
	return context_count;
}

struct stack *stack_of(struct thread *thread)
{
	if (!thread->stack_room)
		thread->stack_room = memory_per_process(sizeof *thread->stack_room);
	if (thread->stack_room)
		thread->stack_room->thread = thread;
	return thread->stack_room;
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
	    !object_plt_at(found->object, found->object->bias + found->address))
		stack->functions[stack->depth++] = called;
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

	stack->depth = stack->untimed_count = 0;
	stack->runtime_caller = NULL;
	for (size_t steps = 0;
	     result == UNWIND_MORE && steps < SP_STACK_DEPTH_MAX && stack->depth < SP_STACK_DEPTH_MAX;
	     steps++) {
		uintptr_t return_address = unwinder->registers.pc;
		size_t callee = stack->depth - 1;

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
		stack->functions[stack->depth++] = unwinder->function;
		if (reach == STACK_TO_OWNER && !is_runtime(unwinder->function))
			break;
	}
	/* The recorder starts work on the program before it knows the loader that called it. */
	stack->cut = stack->depth && result != UNWIND_END && stack->functions[0]->object != recorder_object;
	return stack->depth;
}

struct function *stack_owner(const struct stack *stack)
{
	size_t i = 0;

	while (i + 1 < stack->depth && is_runtime(stack->functions[i]))
		i++;
	return stack->functions[i];
}

/* NULL if there is no room for it. An outermost context always has room. */
static struct context *context_of(struct thread *thread, const struct context *parent,
                                  const struct function *function, bool cut)
{
	struct context *context = trie_find(&thread->contexts, (uintptr_t)parent, (uintptr_t)function | cut);

	if (context || (parent && LOAD(*context_count) >= CONTEXTS_MAX))
		return context;
	if (!(context = memory_per_process(sizeof *context)) ||
	    !(context->record = store_add(sizeof *context->record, SP_LOST_SAMPLES, &context->ref)))
		return NULL;
	ADD(*context_count, 1);
	context->record->parent = parent ? parent->ref : thread->ref;
	context->record->function = function->ref;
	store_finish(context->record, SP_CONTEXT, cut ? SP_CONTEXT_CUT : 0);
	return trie_add(&thread->contexts, &context->node, (uintptr_t)parent, (uintptr_t)function | cut);
}

struct context *stack_context(struct thread *thread, const struct stack *stack)
{
	size_t depth = stack->depth;
	struct context *context = context_of(thread, NULL, stack->functions[--depth], stack->cut);

	while (context && depth)
		context = context_of(thread, context, stack->functions[--depth], false);
	if (context)
		return context;
	store_lose(SP_LOST_STACKS);
	return context_of(thread, NULL, stack->functions[0], true);
}
