/* libprof/query/flame.h: stacks merged and laid side by side, as in a flame graph. */
#ifndef LIBPROF_QUERY_FLAME_H
#define LIBPROF_QUERY_FLAME_H

#include "libprof/query/stacks.h"
#include "libprof/util/index-map.h"

struct flame_frame {
	uint32_t function; /* PROF_NONE in the first frame, which stands for all */
	uint32_t parent, depth;
	uint64_t start, weight;
};

/* All zeros is an empty one. */
struct flame {
	struct flame_frame *frames; /* a parent comes before its children */
	uint32_t count;
	struct index_map index;
};

/* A stack_visitor whose context is a struct flame. */
void flame_add(const struct stack *stack, void *context);

/* Gives each frame its start: the callees of one function follow the alphabet. */
void flame_lay_out(struct flame *flame, const struct profile *profile);

void flame_free(struct flame *flame);

#endif
