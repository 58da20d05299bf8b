/* The wall time of each thread's counted functions and arcs, by its stacks. Like a measured total, one from
 * stacks holds the time that soprof took under the function; a self time does not. */
#include <math.h>

#include "libprof/read/gathering.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

struct times {
	double cpu_ns, blocked_ns, no_core_ns;
};

struct thread_samples {
	double cpu_ns, cut_ns, samples;
};

static void add_times(struct times *sum, const struct times *part)
{
	sum->cpu_ns += part->cpu_ns;
	sum->blocked_ns += part->blocked_ns;
	sum->no_core_ns += part->no_core_ns;
}

static struct times own_times(const struct prof_context *node)
{
	return (struct times){ (double)node->self_ns, (double)node->blocked_self_ns,
		               (double)node->no_core_self_ns };
}

/* By the place of a thread in its process. */
static struct thread_samples *count_samples(const struct merge *m)
{
	const struct record_list *list = &m->now->lists[SP_HOTSPOT];
	struct thread_samples *threads = prof_alloc(m->process->thread_count, sizeof *threads);

	FOR_EACH (const struct prof_context, node, m->nodes, m->tree.count) {
		if (node->thread == PROF_NONE)
			continue;
		threads[node->thread - m->process->first_thread].cpu_ns += (double)node->self_ns;
		threads[node->thread - m->process->first_thread].cut_ns +=
		        node->cut ? (double)node->self_ns : 0;
	}
	for (uint32_t i = 0; i < list->count; i++) {
		const struct sp_hotspot *now = recording_at(m->now, list->refs[i]);
		const struct sp_hotspot *before = recording_find(m->before, list->refs[i], SP_HOTSPOT);
		uint32_t thread = merge_thread(m, now->thread);

		if (thread != PROF_NONE && !(now->record.flags & SP_HOTSPOT_RUNTIME_CALL))
			threads[thread - m->process->first_thread].samples +=
			        (double)u64_sub(now->samples, before ? before->samples : 0);
	}
	return threads;
}

/* The number of samples that fall in a part of a thread's time is binomial. */
static struct stack_time to_stack_time(const struct merge *m, const struct thread_samples *threads,
                                       uint32_t thread, const struct times *t)
{
	const struct thread_samples *all = &threads[thread - m->process->first_thread];
	const struct prof_states *states = &m->p->threads[thread].states;
	double period_ns = (double)recording_header(m->now)->sample_period_ns;
	/* A thread that no tick has met may have been anywhere. */
	double spacing_ns = all->samples ? all->cpu_ns / all->samples : (double)states->running_ns;
	double sample_ns = period_ns ? fmax(period_ns, spacing_ns) : 0;
	double share = t->cpu_ns / fmax(all->cpu_ns, 1);
	double preempted = (double)states->no_core_ns / fmax((double)states->running_ns, period_ns + 1);
	/* The wall time that goes with its CPU time. Delays in waking up are part of no_core_ns, but not of
	 * that. */
	double stretch = 1 + (t->cpu_ns ? fmin(t->no_core_ns / t->cpu_ns, preempted) : preempted);

	return (struct stack_time){
		.ns = t->cpu_ns + t->blocked_ns + t->no_core_ns,
		.blocked_ns = t->blocked_ns,
		.variance = t->cpu_ns * sample_ns * (1 - share) * stretch * stretch,
		.doubt_ns = share * (all->cut_ns * stretch + (double)states->unseen_ns),
		.sample_ns = sample_ns * stretch,
	};
}

/* By node: its time and its descendants'. */
static struct times *sum_subtrees(const struct merge *m)
{
	struct times *totals = prof_alloc(m->tree.count, sizeof *totals);

	for (uint32_t i = m->tree.count; i-- > 0;) {
		struct times own = own_times(&m->nodes[i]);

		add_times(&totals[i], &own);
		if (m->nodes[i].parent != PROF_NONE)
			add_times(&totals[m->nodes[i].parent], &totals[i]);
	}
	return totals;
}

/* A stack does not show whether a call was a tail call, so it joins whichever edge was counted. */
static uint32_t edge_into(const struct gathering *g, const struct prof_context *node)
{
	const struct prof_context *caller = prof_native_caller(g->m->p, g->m->nodes, node);

	if (!caller)
		return PROF_NONE;

	uint64_t ends = index_pair(caller->function, node->function);
	uint32_t edge = index_map_find(&g->edge_index, ends, node->thread << 1);

	return edge != PROF_NONE ? edge : index_map_find(&g->edge_index, ends, node->thread << 1 | 1);
}

/* CELLS is by node. A node's time is the self time of the innermost counted function. */
static void sum_self_times(struct gathering *g, const uint32_t *cells, struct times *selves)
{
	const struct merge *m = g->m;
	AUTO_FREE uint32_t *owners = prof_alloc(m->tree.count, sizeof *owners);

	for (uint32_t i = 0; i < m->tree.count; i++) {
		const struct prof_context *node = &m->nodes[i];
		uint32_t above = node->parent == PROF_NONE ? PROF_NONE : owners[node->parent];
		struct times own = own_times(node);

		owners[i] = cells[i] == PROF_NONE ? above : cells[i];
		if (owners[i] != PROF_NONE && !prof_in_recorder(m->p, node->function))
			add_times(&selves[owners[i]], &own);
		if (cells[i] == PROF_NONE || above == PROF_NONE ||
		    !prof_context_total(node, PROF_MEASURE_WALL))
			continue;

		uint32_t edge = edge_into(g, node);

		g->cells[above].times.above_untimed |= !estimate_is_complete(
		        edge == PROF_NONE ? &g->cells[cells[i]].times.total : &g->edges[edge].sums.time);
	}
}

void gather_stacks(struct gathering *g)
{
	const struct merge *m = g->m;
	AUTO_FREE struct thread_samples *threads = count_samples(m);
	AUTO_FREE struct times *subtrees = sum_subtrees(m);
	AUTO_FREE struct times *totals = prof_alloc(g->cell_count, sizeof *totals);
	AUTO_FREE struct times *selves = prof_alloc(g->cell_count, sizeof *selves);
	AUTO_FREE struct times *edges = prof_alloc(g->edge_count, sizeof *edges);
	AUTO_FREE uint32_t *cells = prof_alloc(m->tree.count, sizeof *cells);

	for (uint32_t i = 0; i < m->tree.count; i++)
		cells[i] = index_map_find(&g->cell_index, m->nodes[i].thread, m->nodes[i].function);
	sum_self_times(g, cells, selves);
	tree_keep_outermost(&m->tree, cells, g->cell_count);
	for (uint32_t i = 0; i < m->tree.count; i++) {
		uint32_t edge = cells[i] == PROF_NONE ? PROF_NONE : edge_into(g, &m->nodes[i]);

		if (cells[i] != PROF_NONE)
			add_times(&totals[cells[i]], &subtrees[i]);
		if (edge != PROF_NONE)
			add_times(&edges[edge], &subtrees[i]);
	}
	for (uint32_t i = 0; i < g->cell_count; i++) {
		struct cell *cell = &g->cells[i];

		cell->times.has_stacks = true;
		cell->times.stack_total = to_stack_time(m, threads, cell->thread, &totals[i]);
		cell->times.stack_self = to_stack_time(m, threads, cell->thread, &selves[i]);
	}
	for (uint32_t i = 0; i < g->edge_count; i++) {
		g->edges[i].sums.has_stacks = true;
		g->edges[i].sums.stacks = to_stack_time(m, threads, g->edges[i].thread, &edges[i]);
	}
}
