/* CPU and blocked times, from the calling-context tree. */
#include <stdlib.h>

#include "libprof/derive/steps.h"
#include "libprof/model/tree.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

static void link_contexts(struct profile *p)
{
	for (uint32_t i = p->context_count; i-- > 0;) {
		struct prof_context *node = &p->contexts[i];
		uint32_t *first = node->parent == PROF_NONE ? &p->first_context
		                                            : &p->contexts[node->parent].first_child;

		node->next_sibling = *first;
		*first = i;
	}
}

static void sum_self_times(struct profile *p)
{
	for (uint32_t i = 0; i < p->context_count; i++) {
		const struct prof_context *node = &p->contexts[i];
		struct prof_function *f = &p->functions[node->function];

		u64_add(&f->cpu_self_ns, node->self_ns);
		u64_add(&p->libraries[f->library].cpu_self_ns, node->self_ns);
		u64_add(&p->cpu_ns, node->self_ns);
		if (node->cut)
			u64_add(&p->cpu_cut_ns, node->total_ns);
		if (prof_in_recorder(p, node->function))
			u64_add(&p->cpu_recorder_ns, node->self_ns);
	}
	for (uint32_t i = 0; i < p->hotspot_count; i++) {
		u64_add(&p->functions[p->hotspots[i].function].samples, p->hotspots[i].samples);
		u64_add(&p->samples, p->hotspots[i].samples);
	}
}

/* soprof's own time is charged to itself. */
static void charge(struct profile *p)
{
	for (uint32_t i = 0; i < p->context_count; i++) {
		struct prof_context *node = &p->contexts[i];
		uint32_t above = node->parent == PROF_NONE ? i : p->contexts[node->parent].charged;
		bool passes_up = prof_in_runtime(p, node->function) && !prof_in_recorder(p, node->function) &&
		                 !prof_in_runtime(p, p->contexts[above].function);
		bool for_python = p->functions[node->function].interpreter &&
		                  p->functions[p->contexts[above].function].language == PROF_PYTHON;

		node->charged = passes_up || for_python ? above : i;

		struct prof_function *f = &p->functions[p->contexts[node->charged].function];

		u64_add(&f->cpu_charged_ns, node->self_ns);
		u64_add(&f->blocked_self_ns, node->blocked_self_ns);
		u64_add(&p->libraries[f->library].cpu_charged_ns, node->self_ns);
		u64_add(&p->libraries[f->library].blocked_self_ns, node->blocked_self_ns);
	}
}

static void sum_waits(struct profile *p)
{
	FOR_EACH (const struct prof_wait, wait, p->waits, p->wait_count) {
		struct prof_function *f =
		        &p->functions[p->contexts[p->contexts[wait->context].charged].function];

		u64_add(&f->blocked_idle_ns, wait->idle_ns);
		u64_add(&f->blocked_dependent_ns,
		        wait->kind == SP_WAIT_SLEEP ? 0 : wait->blocked_ns - wait->idle_ns);
	}
}

/* By node: the time in soprof's own code at or below it. */
static uint64_t *recorder_times(const struct profile *p)
{
	uint64_t *ns = prof_alloc(p->context_count, sizeof *ns);

	for (uint32_t i = p->context_count; i-- > 0;) {
		if (prof_in_recorder(p, p->contexts[i].function))
			u64_add(&ns[i], p->contexts[i].self_ns);
		if (p->contexts[i].parent != PROF_NONE)
			u64_add(&ns[p->contexts[i].parent], ns[i]);
	}
	return ns;
}

static uint32_t arc_into(struct profile *p, const struct prof_context *node)
{
	uint32_t arc = prof_arc_into(p, node);

	return arc != PROF_NONE ? arc
	                        : prof_add_arc(p, p->contexts[node->parent].function, node->function, false);
}

/* Python's frames stand between the evaluator and its caller, whose calls of it may have been counted. */
static void add_to_arc_past_python(struct profile *p, const struct prof_context *node)
{
	const struct prof_context *caller = prof_native_caller(p, p->contexts, node);

	if (!caller || caller == &p->contexts[node->parent])
		return;
	for (int tail_call = 0; tail_call <= 1; tail_call++) {
		uint32_t arc = prof_find_arc(p, caller->function, node->function, tail_call);

		if (arc != PROF_NONE && p->arcs[arc].calls) {
			u64_add(&p->arcs[arc].cpu_ns, node->total_ns);
			u64_add(&p->arcs[arc].blocked_ns, node->blocked_total_ns);
			return;
		}
	}
}

/* As with wall time, an arc gets only the calls that were made while its callee was not active. */
static void sum_functions_and_arcs(struct profile *p, const struct tree *tree, uint32_t *keys)
{
	AUTO_FREE uint64_t *recorder_ns = recorder_times(p);

	for (uint32_t i = 0; i < p->context_count; i++)
		keys[i] = p->contexts[i].function;
	tree_keep_outermost(tree, keys, p->function_count);
	for (uint32_t i = 0; i < p->context_count; i++) {
		const struct prof_context *node = &p->contexts[i];
		uint32_t arc = node->parent == PROF_NONE ? PROF_NONE : arc_into(p, node);

		if (keys[i] == PROF_NONE)
			continue;
		u64_add(&p->functions[keys[i]].cpu_total_ns, node->total_ns);
		u64_add(&p->store->function_sums[keys[i]].cpu_recorder_ns, recorder_ns[i]);
		u64_add(&p->functions[keys[i]].blocked_total_ns, node->blocked_total_ns);
		if (arc == PROF_NONE)
			continue;
		u64_add(&p->arcs[arc].cpu_ns, node->total_ns);
		u64_add(&p->arcs[arc].blocked_ns, node->blocked_total_ns);
		if (p->functions[node->function].interpreter)
			add_to_arc_past_python(p, node);
	}
}

static void sum_library_totals(struct profile *p, const struct tree *tree, uint32_t *keys)
{
	for (uint32_t i = 0; i < p->context_count; i++)
		keys[i] = p->functions[p->contexts[i].function].library;
	tree_keep_outermost(tree, keys, p->library_count);
	for (uint32_t i = 0; i < p->context_count; i++) {
		if (keys[i] == PROF_NONE)
			continue;
		u64_add(&p->libraries[keys[i]].cpu_total_ns, p->contexts[i].total_ns);
		u64_add(&p->libraries[keys[i]].blocked_total_ns, p->contexts[i].blocked_total_ns);
	}
}

void cpu_finish(struct profile *p)
{
	AUTO_FREE uint32_t *keys = prof_alloc(p->context_count, sizeof *keys);
	struct tree *tree = &p->store->tree;

	link_contexts(p);
	tree_build(tree, p->contexts, p->context_count);
	sum_self_times(p);
	charge(p);
	sum_waits(p);
	sum_functions_and_arcs(p, tree, keys);
	sum_library_totals(p, tree, keys);
}

static bool stays_within(const struct profile *p, const struct prof_arc *arc)
{
	uint32_t cycle = p->functions[arc->callee].cycle;

	return arc->caller == arc->callee || (cycle != PROF_NONE && cycle == p->functions[arc->caller].cycle);
}

/* GROUP is one function, or the members of a cycle. Its callees have been done. */
static void share_out_group(struct profile *p, const uint32_t *group, uint32_t count)
{
	uint64_t total_ns = 0, calls = 0;

	for (uint32_t i = 0; i < count; i++) {
		struct prof_function *f = &p->functions[group[i]];

		for (uint32_t k = 0; k < f->callees.count; k++)
			u64_add(&f->cpu_total_ns, p->arcs[f->callees.at[k]].cpu_ns);
		for (uint32_t k = 0; k < f->callers.count; k++)
			if (!stays_within(p, &p->arcs[f->callers.at[k]]))
				u64_add(&calls, p->arcs[f->callers.at[k]].calls);
		u64_add(&total_ns, f->cpu_total_ns);
	}
	for (uint32_t i = 0; i < count; i++) {
		const struct prof_indexes *callers = &p->functions[group[i]].callers;

		for (uint32_t k = 0; k < callers->count; k++) {
			struct prof_arc *arc = &p->arcs[callers->at[k]];

			if (!stays_within(p, arc))
				arc->cpu_ns = u64_share(total_ns, arc->calls, calls);
		}
	}
	if (count > 1)
		p->cycles[p->functions[group[0]].cycle].cpu_total_ns = total_ns;
}

void cpu_infer_totals(struct profile *p, const uint32_t *callees_first)
{
	for (uint32_t i = 0, count; i < p->function_count; i += count) {
		uint32_t cycle = p->functions[callees_first[i]].cycle;

		count = cycle == PROF_NONE ? 1 : p->cycles[cycle].members.count;
		share_out_group(p, callees_first + i, count);
	}
}
