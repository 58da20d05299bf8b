#include "src/python/frames.h"

#include "src/base/sys.h"
#include "src/python/thread-state.h"

struct walk {
	const struct python_layout *layout;
	struct python_frames *frames;
	uintptr_t next;             /* the frame to visit */
	uintptr_t last_shim;        /* or the stack pointer: they must ascend */
	uintptr_t popped, data_end; /* the part of the interpreter's own stack that is not in use */
	uintptr_t landmark;         /* a frame that was seen: meeting it again shows a loop */
	size_t steps;
};

enum step {
	STEP_FRAME,
	STEP_SHIM,
	STEP_FULL,
	STEP_BROKEN,
};

static enum step step(struct walk *walk)
{
	const struct python_layout *layout = walk->layout;
	struct python_frames *frames = walk->frames;
	uintptr_t address = walk->next;
	bool on_heap = layout->anchoring == PYTHON_BY_COUNT;

	if (!address || address == walk->landmark || (address >= walk->popped && address < walk->data_end))
		return STEP_BROKEN;
	if (!(walk->steps & (walk->steps + 1)))
		walk->landmark = address;
	walk->steps++;

	size_t size = on_heap ? layout->frame.position + sizeof(int) : layout->frame.owner + 1U;
	const uint8_t *frame = copies_get(&frames->copies, address, size, !on_heap);
	unsigned owner = on_heap ? 0 : frame[layout->frame.owner];
	uintptr_t code = word_at(frame, layout->frame.code) & ~(uintptr_t)layout->tag_bits;

	walk->next = word_at(frame, layout->frame.previous);
	if (owner >= PYTHON_OWNED_BY_EVALUATOR) {
		if (address < walk->last_shim)
			return STEP_BROKEN;
		walk->last_shim = address;
		return STEP_SHIM;
	}
	if (!code)
		return STEP_BROKEN;
	if (frames->count == ARRAY_SIZE(frames->at)) {
		frames->cut = true;
		return STEP_FULL;
	}

	int32_t index = (int32_t)int_at(frame, layout->frame.position);

	frames->at[frames->count++] = (struct python_frame){
		.code = code,
		.position = !on_heap    ? word_at(frame, layout->frame.position)
		            : index > 0 ? (uintptr_t)index * layout->index_unit
		                        : 0,
		.in_generator = owner == PYTHON_OWNED_BY_GENERATOR,
	};
	return STEP_FRAME;
}

static void anchor_from(struct python_frames *frames, size_t first, uintptr_t anchor)
{
	for (size_t i = first; i < frames->count; i++)
		frames->at[i].anchor = anchor;
}

static void walk_by_count(struct walk *walk)
{
	enum step last = STEP_FRAME;

	while (walk->next && last == STEP_FRAME)
		last = step(walk);
	if (last == STEP_BROKEN)
		walk->frames->count = 0;
}

/* The frames of one call reach from its own current frame to that of the call outside it. The outermost
 * _PyCFrame belongs to no call. */
static void walk_by_cframe(struct walk *walk)
{
	const struct python_layout *layout = walk->layout;
	struct python_frames *frames = walk->frames;
	uintptr_t cframe = walk->next, floor = walk->last_shim;

	for (size_t calls = 0; cframe && calls < SP_STACK_DEPTH_MAX && !frames->cut; calls++) {
		const uint8_t *own = copies_get(&frames->copies, cframe, PYTHON_CFRAME_MAX, false);
		uintptr_t outer = word_at(own, layout->cframe.previous);
		size_t first = frames->count;
		enum step last = STEP_FRAME;

		if (!outer)
			return;
		if (cframe < floor) {
			frames->count = 0;
			return;
		}
		walk->next = word_at(own, layout->cframe.current);
		walk->last_shim = floor;
		walk->landmark = walk->steps = 0;

		uintptr_t end = word_at(copies_get(&frames->copies, outer, PYTHON_CFRAME_MAX, false),
		                        layout->cframe.current);

		while (walk->next != end && (last == STEP_FRAME || last == STEP_SHIM))
			last = step(walk);
		if (last == STEP_BROKEN)
			frames->count = first;
		anchor_from(frames, first, cframe);
		floor = cframe + 1;
		cframe = outer;
	}
}

static void walk_by_shim(struct walk *walk)
{
	struct python_frames *frames = walk->frames;
	enum step last = STEP_SHIM;
	size_t first = 0;

	while (walk->next && (last == STEP_FRAME || last == STEP_SHIM) &&
	       walk->steps < 2 * SP_STACK_DEPTH_MAX) {
		last = step(walk);
		if (last == STEP_SHIM) {
			anchor_from(frames, first, walk->last_shim);
			first = frames->count;
		}
	}
	/* Inner frames without their callers would pass for a whole stack. */
	if (last != STEP_SHIM && last != STEP_FULL)
		frames->count = 0;
	frames->cut |= frames->count && walk->next;
}

void python_walk(const struct python_layout *layout, struct python_frames *frames, uintptr_t sp,
                 uintptr_t readable_end)
{
	frames->count = 0;
	frames->cut = false;
	copies_renew(&frames->copies, sp, readable_end);

	const uint8_t *state = python_thread_state(layout, &frames->copies);

	if (!state)
		return;

	/* On any stack but the thread's own, SP says nothing about where the evaluator's calls are. */
	struct walk walk = { layout, frames, word_at(state, layout->thread.current),
		             .last_shim = readable_end > sp ? sp : 0 };

	if (layout->anchoring == PYTHON_BY_COUNT) {
		walk_by_count(&walk);
		return;
	}
	walk.popped = word_at(state, layout->thread.stack_top);
	walk.data_end = word_at(state, layout->thread.stack_limit);
	if (layout->anchoring == PYTHON_BY_CFRAME)
		walk_by_cframe(&walk);
	else
		walk_by_shim(&walk);
}
