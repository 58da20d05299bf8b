#include "libprof/query/flame.h"

#include <stdlib.h>
#include <string.h>

#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

struct layout {
	const struct flame_frame *frames;
	const struct prof_function *functions;
};

void flame_add(const struct stack *stack, void *context)
{
	struct flame *flame = context;

	if (!flame->count)
		PROF_APPEND(flame->frames, flame->count)->function = PROF_NONE;
	u64_add(&flame->frames[0].weight, stack->weight);
	for (uint32_t i = 0, parent = 0; i < stack->depth; i++) {
		uint32_t frame = index_map_intern(&flame->index, parent, stack->functions[i], flame->count);

		if (frame == flame->count)
			*PROF_APPEND(flame->frames, flame->count) = (struct flame_frame){
				.function = stack->functions[i], .parent = parent, .depth = i + 1
			};
		u64_add(&flame->frames[frame].weight, stack->weight);
		parent = frame;
	}
}

static int compare_frames(const void *left, const void *right, void *context)
{
	const struct layout *layout = context;
	const struct flame_frame *a = &layout->frames[*(const uint32_t *)left],
	                         *b = &layout->frames[*(const uint32_t *)right];

	return u64_compare(a->parent, b->parent)
	       ?: strcmp(layout->functions[a->function].short_name, layout->functions[b->function].short_name)
	       ?: u64_compare(a->function, b->function);
}

void flame_lay_out(struct flame *flame, const struct profile *profile)
{
	if (!flame->count)
		return;

	uint32_t count = flame->count - 1;
	AUTO_FREE uint32_t *order = prof_alloc(count, sizeof *order);
	const struct flame_frame *last = NULL;

	for (uint32_t i = 0; i < count; i++)
		order[i] = i + 1;
	qsort_r(order, count, sizeof *order, compare_frames,
	        &(struct layout){ flame->frames, profile->functions });
	for (uint32_t i = 0; i < count; i++) {
		struct flame_frame *frame = &flame->frames[order[i]];

		frame->start = last && last->parent == frame->parent ? u64_sum(last->start, last->weight)
		                                                     : flame->frames[frame->parent].start;
		last = frame;
	}
}

void flame_free(struct flame *flame)
{
	free(flame->frames);
	index_map_free(&flame->index);
}
