/* The call graph: each function's arcs, and cycles by Tarjan's algorithm. */
#include <stdlib.h>
#include <string.h>

#include "libprof/derive/steps.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

static void list_arcs(struct profile *p, bool incoming)
{
	uint32_t *lists = pool_alloc(&p->store->pool, p->arc_count, sizeof *lists);
	AUTO_FREE uint32_t *places = prof_alloc(p->function_count, sizeof *places);
	uint32_t used = 0;

	for (uint32_t i = 0; i < p->arc_count; i++)
		places[incoming ? p->arcs[i].callee : p->arcs[i].caller]++;
	for (uint32_t i = 0; i < p->function_count; i++) {
		struct prof_indexes *list = incoming ? &p->functions[i].callers : &p->functions[i].callees;

		*list = (struct prof_indexes){ lists + used, places[i] };
		places[i] = used;
		used += list->count;
	}
	for (uint32_t i = 0; i < p->arc_count; i++)
		lists[places[incoming ? p->arcs[i].callee : p->arcs[i].caller]++] = i;
}

/* The search keeps its own stack, since a file may hold a chain of any length. */
struct visit {
	uint32_t number; /* in order of arrival, from 1; 0 before, and PROF_NONE once its group is complete */
	uint32_t lowest; /* the least number known to be reachable from it */
	uint32_t caller, next_arc;
};

struct search {
	struct profile *p;
	struct visit *visits;
	uint32_t *pending, *order;
	uint32_t visited, pending_count, order_count;
};

static uint32_t arrive(struct search *s, uint32_t function, uint32_t caller)
{
	s->visited++;
	s->visits[function] = (struct visit){ .number = s->visited, .lowest = s->visited, .caller = caller };
	s->pending[s->pending_count++] = function;
	return function;
}

static void add_cycle(struct profile *p, const uint32_t *members, uint32_t count)
{
	uint32_t *copy = pool_alloc(&p->store->pool, count, sizeof *copy);

	for (uint32_t i = 0; i < count; i++) {
		copy[i] = members[i];
		p->functions[members[i]].cycle = p->cycle_count;
	}
	PROF_APPEND(p->cycles, p->cycle_count)->members = (struct prof_indexes){ copy, count };
}

static void close_group(struct search *s, uint32_t first)
{
	uint32_t start = s->order_count, member;

	do {
		member = s->pending[--s->pending_count];
		s->visits[member].number = PROF_NONE;
		s->order[s->order_count++] = member;
	} while (member != first);
	if (s->order_count - start > 1)
		add_cycle(s->p, s->order + start, s->order_count - start);
}

/* Returns the function to go on with. */
static uint32_t step(struct search *s, uint32_t function)
{
	const struct prof_function *f = &s->p->functions[function];
	struct visit *visit = &s->visits[function];

	/* Unbounded code is many functions, so a path through it proves no cycle. */
	if (visit->next_arc < f->callees.count && !(f->flags & SP_FUNCTION_UNBOUNDED)) {
		uint32_t callee = s->p->arcs[f->callees.at[visit->next_arc++]].callee;

		if (!s->visits[callee].number)
			return arrive(s, callee, function);
		visit->lowest = (uint32_t)u64_min(visit->lowest, s->visits[callee].number);
		return function;
	}
	if (visit->lowest == visit->number)
		close_group(s, function);
	else
		s->visits[visit->caller].lowest =
		        (uint32_t)u64_min(s->visits[visit->caller].lowest, visit->lowest);
	return visit->caller;
}

static void search_from(struct search *s, uint32_t function)
{
	if (s->visits[function].number)
		return;
	arrive(s, function, PROF_NONE);
	while (function != PROF_NONE)
		function = step(s, function);
}

uint32_t *graph_finish(struct profile *p)
{
	struct search s = {
		.p = p,
		.visits = prof_alloc(p->function_count, sizeof *s.visits),
		.pending = prof_alloc(p->function_count, sizeof *s.pending),
		.order = prof_alloc(p->function_count, sizeof *s.order),
	};

	list_arcs(p, true);
	list_arcs(p, false);
	for (uint32_t i = 0; i < p->function_count; i++)
		if (!(p->functions[i].flags & SP_FUNCTION_UNBOUNDED))
			search_from(&s, i);
	for (uint32_t i = 0; i < p->function_count; i++)
		search_from(&s, i);
	free(s.visits);
	free(s.pending);
	return s.order;
}

static void sum_cycle(struct profile *p, uint32_t index)
{
	struct prof_cycle *cycle = &p->cycles[index];
	struct prof_time longest = { 0 };

	for (uint32_t i = 0; i < cycle->members.count; i++) {
		const struct prof_function *f = &p->functions[cycle->members.at[i]];

		u64_add(&cycle->cpu_self_ns, f->cpu_self_ns);
		prof_time_add(&cycle->wall_self, f->wall_self);
		if (f->wall_total.known && f->wall_total.ns >= longest.ns)
			longest = f->wall_total;
		for (uint32_t k = 0; k < f->callers.count; k++) {
			const struct prof_arc *arc = &p->arcs[f->callers.at[k]];
			bool inside = p->functions[arc->caller].cycle == index;

			u64_add(inside ? &cycle->internal_calls : &cycle->calls, arc->calls);
			if (!inside)
				prof_time_add(&cycle->wall_total, arc->wall);
		}
	}
	/* It may also be entered through members that are not timed. */
	if (!cycle->wall_total.known || cycle->wall_total.ns < longest.ns)
		cycle->wall_total = longest;
	if (cycle->wall_total.ns < cycle->wall_self.ns)
		cycle->wall_total = cycle->wall_self;
	cycle->wall_total = prof_time_within(cycle->wall_total, p->thread_time_ns);
	cycle->wall_self = prof_time_within(cycle->wall_self, p->thread_time_ns);
}

void cycles_finish(struct profile *p)
{
	for (uint32_t i = 0; i < p->cycle_count; i++)
		sum_cycle(p, i);
	if (!p->has_stacks || !p->cycle_count)
		return;

	AUTO_FREE uint32_t *keys = prof_alloc(p->context_count, sizeof *keys);

	for (uint32_t i = 0; i < p->context_count; i++)
		keys[i] = p->functions[p->contexts[i].function].cycle;
	tree_keep_outermost(&p->store->tree, keys, p->cycle_count);
	for (uint32_t i = 0; i < p->context_count; i++)
		if (keys[i] != PROF_NONE)
			u64_add(&p->cycles[keys[i]].cpu_total_ns, p->contexts[i].total_ns);
}
