#include "libprof/query/stacks.h"

#include <stdlib.h>

#include "libprof/model/store.h"
#include "libprof/query/arcs.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

bool *stacks_selected(const struct selection *selection, bool by_rank)
{
	const struct profile *p = selection->profile;
	AUTO_FREE bool *ignored = prof_alloc(p->context_count, sizeof *ignored);
	bool *selected = prof_alloc(p->context_count, sizeof *selected);

	for (uint32_t i = 0; i < p->context_count; i++) {
		uint32_t parent = p->contexts[i].parent, function = p->contexts[i].function;
		bool passes = by_rank ? !selection->narrowed || selection->kept[function]
		                      : selection_admits(selection, function);

		ignored[i] = selection->ignored[function] || (parent != PROF_NONE && ignored[parent]);
		selected[i] = !ignored[i] && (passes || (parent != PROF_NONE && selected[parent]));
	}
	return selected;
}

void stacks_visit(const struct selection *selection, enum prof_measure measure, stack_visitor *visit,
                  void *context)
{
	const struct profile *p = selection->profile;
	AUTO_FREE bool *selected = stacks_selected(selection, true);
	AUTO_FREE uint32_t *depths = prof_alloc(p->context_count, sizeof *depths);
	AUTO_FREE uint32_t *functions = prof_alloc(p->context_count, sizeof *functions);

	for (uint32_t i = 0; i < p->context_count; i++) {
		const struct prof_context *node = &p->contexts[i];
		uint64_t weight = prof_context_self(node, measure);

		depths[i] = 1 + (node->parent == PROF_NONE ? 0 : depths[node->parent]);
		if (!weight || !selected[i])
			continue;
		for (uint32_t at = i; at != PROF_NONE; at = p->contexts[at].parent)
			functions[depths[at] - 1] = p->contexts[at].function;
		visit(&(struct stack){ functions, depths[i], weight }, context);
	}
}

void functions_visit(const struct selection *selection, enum sort_key key, stack_visitor *visit,
                     void *context)
{
	for (uint32_t i = 0; i < selection->count; i++) {
		const uint32_t *function = &selection->functions[i];
		uint64_t weight = sort_value(&selection->profile->functions[*function], key);

		if (weight)
			visit(&(struct stack){ function, 1, weight }, context);
	}
}

bool weighs_stacks(const struct selection *selection)
{
	return selection->measure != PROF_MEASURE_CPU || selection->profile->cpu_ns;
}

void weights_visit(const struct selection *selection, stack_visitor *visit, void *context)
{
	if (weighs_stacks(selection))
		stacks_visit(selection, selection->measure, visit, context);
	else
		functions_visit(selection, selection->basis, visit, context);
}

static void weigh_by_basis(struct weights *w, const struct selection *selection)
{
	const struct profile *p = selection->profile;

	for (uint32_t i = 0; i < p->function_count; i++) {
		w->self[i] = sort_value(&p->functions[i], selection->basis);
		w->total[i] = total_weight(selection, &p->functions[i]);
	}
	for (uint32_t i = 0; i < p->arc_count; i++)
		w->arcs[i] = arc_weight(selection, &p->arcs[i]);
	w->whole = selection->whole;
}

static void weigh_by_stacks(struct weights *w, const struct profile *p, enum prof_measure measure)
{
	AUTO_FREE uint32_t *keys = prof_alloc(p->context_count, sizeof *keys);

	for (uint32_t i = 0; i < p->context_count; i++)
		keys[i] = p->contexts[i].function;
	tree_keep_outermost(&p->store->tree, keys, p->function_count);
	for (uint32_t i = 0; i < p->context_count; i++) {
		const struct prof_context *node = &p->contexts[i];

		u64_add(&w->self[node->function], prof_context_self(node, measure));
		u64_add(&w->whole, prof_context_self(node, measure));
		if (keys[i] == PROF_NONE)
			continue;
		u64_add(&w->total[node->function], prof_context_total(node, measure));

		uint32_t arc = prof_arc_into(p, node);

		if (arc != PROF_NONE)
			u64_add(&w->arcs[arc], prof_context_total(node, measure));
	}
}

struct weights weights_make(const struct selection *selection)
{
	const struct profile *p = selection->profile;
	struct weights w = {
		.self = prof_alloc(p->function_count, sizeof *w.self),
		.total = prof_alloc(p->function_count, sizeof *w.total),
		.arcs = prof_alloc(p->arc_count, sizeof *w.arcs),
	};

	/* Without stacks, the totals that were shared out by call count stand in. */
	if (!weighs_stacks(selection) || !p->has_stacks)
		weigh_by_basis(&w, selection);
	else
		weigh_by_stacks(&w, p, selection->measure);
	return w;
}

void weights_free(struct weights *weights)
{
	free(weights->self);
	free(weights->total);
	free(weights->arcs);
}
