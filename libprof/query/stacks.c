#include "libprof/query/stacks.h"

#include "libprof/util/memory.h"

/* Of the stack that ends at a context. */
struct path {
	uint32_t depth;
	bool selected, ignored;
};

static void visit_samples(const struct selection *selection, stack_visitor *visit, void *context)
{
	const struct profile *p = selection->profile;
	AUTO_FREE struct path *paths = prof_alloc(p->context_count, sizeof *paths);
	AUTO_FREE uint32_t *functions = prof_alloc(p->context_count, sizeof *functions);

	for (uint32_t i = 0; i < p->context_count; i++) {
		const struct prof_context *node = &p->contexts[i];
		struct path *path = &paths[i];

		if (node->parent != PROF_NONE)
			*path = paths[node->parent];
		path->depth++;
		path->selected |= !selection->narrowed || selection->kept[node->function];
		path->ignored |= selection->ignored[node->function];
		if (!node->self_ns || !path->selected || path->ignored)
			continue;
		for (uint32_t at = i; at != PROF_NONE; at = p->contexts[at].parent)
			functions[paths[at].depth - 1] = p->contexts[at].function;
		visit(&(struct stack){ functions, path->depth, node->self_ns }, context);
	}
}

enum sort_key stacks_measure(const struct selection *selection)
{
	return selection->profile->cpu_ns ? SORT_CPU_SELF : selection->basis;
}

void stacks_visit(const struct selection *selection, enum sort_key measure, stack_visitor *visit,
                  void *context)
{
	if (measure == SORT_CPU_SELF) {
		visit_samples(selection, visit, context);
		return;
	}
	for (uint32_t i = 0; i < selection->count; i++) {
		const uint32_t *function = &selection->functions[i];
		uint64_t weight = sort_value(&selection->profile->functions[*function], measure);

		if (weight)
			visit(&(struct stack){ function, 1, weight }, context);
	}
}
