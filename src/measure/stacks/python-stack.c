#include "src/measure/stacks/python-stack.h"

#include "src/base/memory.h"
#include "src/base/string.h"
#include "src/python/functions.h"

enum {
	INSTRUCTION_MAX = 32, /* bytes, with its caches */
	FRAMES_TO_OWNER = 2,  /* the first may have yet to start */
};

struct python_room {
	struct python_frames frames;
	struct code_batch batch;
	struct function *named[SP_STACK_DEPTH_MAX]; /* by frame; NULL for one that is left out */
	struct function *native[SP_STACK_DEPTH_MAX];
	bool starts_at_generator;
	uintptr_t instruction;       /* the address of the innermost frame's */
	struct address_range holder; /* the part of the C stack that keeps it, or nothing */
	char scratch[PYTHON_NAMES_MAX];
};

/* Returns a hash of their names and places. */
static uint64_t read_frames(struct python_room *room, bool naming)
{
	const struct python *python = &interpreter->python;
	const struct python_frames *frames = &room->frames;
	uint64_t hash = frames->count;

	room->instruction = 0;
	for (size_t i = 0, end = 0; i < frames->count; i++) {
		size_t offset;

		if (i == end)
			end += python_read_codes(python, &room->batch, frames->at + i, frames->count - i);

		const struct python_code *code =
		        python_code_of(python->layout, &room->batch, &frames->at[i], &offset);

		hash = sp_checksum_step(sp_checksum_step(hash, code ? code->hash + offset : 0),
		                        frames->at[i].anchor);
		if (!naming)
			continue;
		room->named[i] =
		        code ? python_function_at(python->layout, code, offset, room->scratch) : NULL;
		room->starts_at_generator = code && code->resumes;
		if (code && !room->instruction)
			room->instruction = code->bytecode.address + offset;
	}
	return hash;
}

/* Where each frame has a call of the evaluator to itself: how many of the innermost calls have none, because
 * they are just beginning or ending. Counting from the thread's start shows that, unless either stack is
 * incomplete, as Python's is while an exception is thrown into a generator that delegates. */
static size_t idle_evaluators(const struct stack *stack, struct python_room *room)
{
	size_t calls = 0;

	if (interpreter->python.layout->anchoring != PYTHON_BY_COUNT || stack->cut || room->frames.cut)
		return 0;
	for (size_t i = 0; i < stack->depth; i++)
		calls += is_evaluator(stack->functions[i]);
	return calls == room->frames.count + 1 && !room->starts_at_generator;
}

static void push(struct stack *stack, struct function *function)
{
	if (function && stack->depth < SP_STACK_DEPTH_MAX)
		stack->functions[stack->depth++] = function;
	else if (function)
		stack->cut = true;
}

/* The end of the frames from FIRST on that are run by FUNCTION, whose native frame is PLACE. */
static size_t end_of_run(const struct python_frames *frames, size_t first, const struct function *function,
                         struct address_range place)
{
	size_t end = first;

	if (first < frames->count && !frames->at[first].anchor) {
		if (!is_evaluator(function))
			return first;
		return interpreter->python.layout->anchoring == PYTHON_BY_COUNT ? first + 1 : frames->count;
	}
	while (end < frames->count && function->object == interpreter->object &&
	       range_holds(place, frames->at[end].anchor))
		end++;
	return end;
}

static void interleave(struct stack *stack, struct python_room *room, uintptr_t sp)
{
	const struct python_frames *frames = &room->frames;
	size_t depth = stack->depth, idle = idle_evaluators(stack, room), next = 0;
	struct address_range place = { sp, sp };

	memcpy(room->native, stack->functions, depth * sizeof *room->native);
	stack->depth = 0;
	for (size_t i = 0; i < depth && !(frames->cut && next == frames->count); i++) {
		push(stack, room->native[i]);
		place = (struct address_range){ place.end, stack->frame_ends[i] };
		if (idle) {
			idle -= is_evaluator(room->native[i]);
			continue;
		}

		size_t end = end_of_run(frames, next, room->native[i], place);

		if (!next && end)
			room->holder = (struct address_range){ sp, place.end };
		while (next < end)
			push(stack, room->named[next++]);
	}
	/* Python's frames are known even where the native ones are not. */
	while (stack->cut && next < frames->count)
		push(stack, room->named[next++]);
	stack->cut |= frames->cut;
}

/* How far from SP the stack can be read in place. */
static uintptr_t readable_end(const struct stack *stack, uintptr_t sp)
{
	const struct stack_extent *own = stack->unwinder.stack;

	return range_holds((struct address_range){ own->low, own->high }, sp) ? own->high : sp;
}

void python_stack_add(struct stack *stack, enum stack_reach reach, uintptr_t sp)
{
	if (!stack->python && !(stack->python = memory_per_process(sizeof *stack->python)))
		return;

	struct python_room *room = stack->python;

	python_walk(interpreter->python.layout, &room->frames, sp, readable_end(stack, sp));
	stack->has_python = room->frames.count;
	if (!stack->has_python)
		return;
	if (reach == STACK_TO_OWNER)
		room->frames.count = smaller(room->frames.count, FRAMES_TO_OWNER);
	stack->python_hash = read_frames(room, true);
	room->holder = (struct address_range){ 0 };
	interleave(stack, room, sp);
	if (room->holder.end > readable_end(stack, sp))
		room->holder = (struct address_range){ 0 };
}

uint64_t python_stack_hash(struct stack *stack, uintptr_t sp)
{
	python_walk(interpreter->python.layout, &stack->python->frames, sp, readable_end(stack, sp));
	return read_frames(stack->python, false);
}

void python_stack_name_wait(struct stack *stack, uintptr_t futex)
{
	struct function *gil = range_holds(interpreter->runtime, futex) ? python_gil_function() : NULL;
	size_t at = 0;

	while (at < stack->depth && stack->functions[at]->object->flags & SP_LIBRARY_RUNTIME)
		at++;
	if (!gil || !at || stack->depth == SP_STACK_DEPTH_MAX)
		return;
	memmove(&stack->functions[at + 1], &stack->functions[at],
	        (stack->depth++ - at) * sizeof *stack->functions);
	stack->functions[at] = gil;
}

void python_stack_note_position(const struct stack *stack, struct stack_words *words)
{
	const struct python_room *room = stack->python;
	struct address_range near = { room->instruction - INSTRUCTION_MAX,
		                      room->instruction + INSTRUCTION_MAX };

	for (const uintptr_t *at = (const uintptr_t *)room->holder.start;
	     room->instruction && (uintptr_t)at < room->holder.end; at++)
		if (range_holds(near, *at))
			stack_words_add(words, (struct stack_word){ at, *at });
}
