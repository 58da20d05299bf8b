/* One process's counts and wall times. They are first gathered by thread, since that is where calls nest. */
#include <math.h>
#include <stdlib.h>

#include "libprof/derive/wall.h"
#include "libprof/model/ranks.h"
#include "libprof/read/merge.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

/* One thread's calls of one function. */
struct cell {
	uint32_t thread, function;
	uint64_t calls, timed;
	bool open;
	struct call_times times;
	struct estimate direct; /* the calls that it made itself to counted functions */
};

/* One thread's calls along one arc. */
struct edge {
	uint32_t thread, caller, callee;
	bool tail_call;
	uint64_t calls;
	struct estimate time;
};

struct open_call {
	uint32_t cell, edge;
	uint64_t since;
	double ns;
};

struct gathering {
	struct merge *m;
	struct cell *cells;
	struct edge *edges;
	uint32_t cell_count, edge_count;
	struct index_map cell_index, edge_index;
	/* By thread: the calls made from code that is not timed, whose counted ancestor the file does not
	 * name. */
	struct estimate *indirect;
};

static double ns_per_tick(const struct recording *r)
{
	return ldexp((double)recording_header(r)->ns_per_tick, -32);
}

static uint32_t cell_for(struct gathering *g, uint32_t thread, uint32_t function)
{
	uint32_t index = index_map_intern(&g->cell_index, thread, function, g->cell_count);

	if (index == g->cell_count)
		*PROF_APPEND(g->cells, g->cell_count) =
		        (struct cell){ .thread = thread, .function = function };
	return index;
}

static uint32_t edge_for(struct gathering *g, const struct edge *like)
{
	uint32_t index = index_map_intern(&g->edge_index, index_pair(like->caller, like->callee),
	                                  like->thread << 1 | like->tail_call, g->edge_count);

	if (index == g->edge_count)
		*PROF_APPEND(g->edges, g->edge_count) = *like;
	return index;
}

static uint64_t shifted(uint64_t sum, uint64_t part, int sign)
{
	return sign > 0 ? u64_sum(sum, part) : u64_sub(sum, part);
}

/* How long the call in progress at TALLY had run when its thread was last seen. */
static double open_ns(const struct recording *r, const struct sp_tally *tally)
{
	const struct sp_thread *thread = recording_at(r, tally->thread);
	double since = (double)u64_sub(tally->open_since, recording_header(r)->start_ticks) * ns_per_tick(r);

	return fmax((double)(thread->end_ns ? thread->end_ns : r->seen_ns) - since, 0);
}

/* Returns false if the tally does not count. */
static bool gather_tally(struct gathering *g, const struct recording *r, const struct sp_tally *tally,
                         int sign, struct open_call *place)
{
	const struct sp_site *site = recording_at(r, tally->site);
	struct edge like = {
		.thread = merge_thread(g->m, tally->thread),
		.caller = merge_function(g->m, site->via ? site->via : site->caller),
		.callee = merge_function(g->m, site->callee),
		.tail_call = site->record.flags & SP_SITE_TAIL_CALL,
	};

	if (!tally->calls || like.thread == PROF_NONE || like.caller == PROF_NONE || like.callee == PROF_NONE)
		return false;
	place->cell = cell_for(g, like.thread, like.callee);
	place->edge = edge_for(g, &like);

	struct cell *cell = &g->cells[place->cell];
	struct edge *edge = &g->edges[place->edge];
	double recursive_ns;
	struct estimate time = estimate_of_tally(tally, ns_per_tick(r), &recursive_ns);

	cell->calls = shifted(cell->calls, tally->calls, sign);
	cell->timed = shifted(cell->timed, tally->timed, sign);
	edge->calls = shifted(edge->calls, tally->calls, sign);
	cell->times.recursive_ns += sign * recursive_ns;
	estimate_add(&cell->times.total, &time, sign);
	estimate_add(&edge->time, &time, sign);
	return true;
}

static int compare_open_calls(const void *left, const void *right, void *cells)
{
	const struct open_call *a = left, *b = right;
	const struct cell *cell = cells;
	int order = u64_compare(cell[a->cell].thread, cell[b->cell].thread);

	return order ? order : u64_compare(a->since, b->since);
}

/* In one thread each open call lies inside the one that started before it. */
static void gather_open_calls(struct gathering *g, const struct recording *r, struct open_call *calls,
                              uint32_t count, int sign)
{
	struct cell *outer = NULL;

	if (count)
		qsort_r(calls, count, sizeof *calls, compare_open_calls, g->cells);
	for (uint32_t i = 0; i < count; i++) {
		struct cell *cell = &g->cells[calls[i].cell];
		/* Where the end was not seen the call counts as not measured, which makes its time an
		 * estimate. */
		struct estimate time = { .ns = calls[i].ns,
			                 .covered = 1,
			                 .measured = recording_end_is_known(r) };

		estimate_add(&cell->times.total, &time, sign);
		estimate_add(&g->edges[calls[i].edge].time, &time, sign);
		if (outer && outer->thread == cell->thread)
			outer->times.children.ns += sign * time.ns;
		cell->open |= sign > 0;
		outer = cell;
	}
}

/* Adds the figures of R if SIGN is 1, and takes them away if it is -1. */
static void gather(struct gathering *g, const struct recording *r, int sign)
{
	AUTO_FREE struct open_call *open_calls = NULL;
	uint32_t open_count = 0;

	for (uint32_t i = 0; i < r->lists[SP_TALLY].count; i++) {
		const struct sp_tally *tally = recording_item(r, SP_TALLY, i);
		struct open_call call = { .since = tally->open_since };

		if (gather_tally(g, r, tally, sign, &call) && call.since) {
			call.ns = open_ns(r, tally);
			*PROF_APPEND(open_calls, open_count) = call;
		}
	}
	gather_open_calls(g, r, open_calls, open_count, sign);
	for (uint32_t i = 0; i < r->lists[SP_DURATIONS].count; i++) {
		const struct sp_durations *durations = recording_item(r, SP_DURATIONS, i);
		uint32_t cell = index_map_find(&g->cell_index, merge_thread(g->m, durations->thread),
		                               merge_function(g->m, durations->function));

		if (cell < g->cell_count)
			g->cells[cell].times.children.ns +=
			        sign * (double)durations->children * ns_per_tick(r);
	}
}

static void add_histograms(struct merge *m)
{
	const struct record_list *list = &m->now->lists[SP_DURATIONS];
	struct prof_store *store = m->p->store;

	for (uint32_t i = 0; i < list->count; i++) {
		const struct sp_durations *now = recording_at(m->now, list->refs[i]);
		struct function_sums *sums = &store->function_sums[merge_function(m, now->function)];

		if (merge_thread(m, now->thread) == PROF_NONE)
			continue;
		if (!sums->histogram)
			sums->histogram = pool_alloc(&store->pool, 1, sizeof *sums->histogram);
		duration_histogram_add(sums->histogram, now,
		                       recording_find(m->before, list->refs[i], SP_DURATIONS),
		                       ns_per_tick(m->now));
	}
}

/* The file gives the time of a function's counted callees, but not its error. Take that from the arcs that
 * leave the function and, for the rest, in proportion from all the calls that untimed code made in the
 * thread. */
static void find_errors_of_children(struct gathering *g)
{
	uint32_t first_thread = g->m->process->first_thread;

	for (uint32_t i = 0; i < g->edge_count; i++) {
		const struct edge *edge = &g->edges[i];
		uint32_t caller = index_map_find(&g->cell_index, edge->thread, edge->caller);
		struct estimate time = edge->time;

		time.untimed = 0;
		estimate_add(caller == PROF_NONE ? &g->indirect[edge->thread - first_thread]
		                                 : &g->cells[caller].direct,
		             &time, 1);
	}
	for (uint32_t i = 0; i < g->cell_count; i++) {
		struct cell *cell = &g->cells[i];
		const struct estimate *indirect = &g->indirect[cell->thread - first_thread];
		double ns = cell->times.children.ns, rest = ns - cell->direct.ns;

		cell->times.children = cell->direct;
		if (rest >= 1 && indirect->ns >= 1)
			estimate_add(&cell->times.children, indirect, fmin(rest / indirect->ns, 1));
		cell->times.children.ns = ns;
	}
}

/* A killed process lived at least as long as the calls that it finished. Otherwise a thread's life is known,
 * and bounds what an estimate may claim. */
static void fit_into_life(const struct gathering *g, uint32_t index, struct estimate *time)
{
	struct prof_thread *thread = &g->m->p->threads[index];
	bool shared = thread->threads > 1;
	double life = shared ? (double)g->m->process->elapsed_ns * thread->threads
	                     : (double)(thread->end_ns - thread->start_ns);

	if (time->ns <= life)
		return;
	if (recording_end_is_known(g->m->now))
		time->ns = life;
	else if (!shared)
		thread->end_ns = u64_max(thread->end_ns, u64_sum(thread->start_ns,
		                                                 u64_round(time->ns - estimate_error(time))));
}

/* UINT64_MAX if that is not known. */
static uint64_t off_cpu_ns(const struct prof_thread *thread)
{
	uint64_t cpu_ns = u64_sum(thread->user_ns, thread->system_ns);

	return cpu_ns && thread->threads == 1 ? u64_sub(thread->end_ns - thread->start_ns, cpu_ns)
	                                      : UINT64_MAX;
}

static void add_cell(struct gathering *g, struct cell *cell, uint64_t *most_calls)
{
	struct profile *p = g->m->p;
	struct prof_function *function = &p->functions[cell->function];
	struct prof_thread *thread = &p->threads[cell->thread];
	struct call_times *sum = &p->store->function_sums[cell->function].times;

	fit_into_life(g, cell->thread, &cell->times.total);
	estimate_add(&sum->total, &cell->times.total, 1);
	estimate_add(&sum->children, &cell->times.children, 1);
	sum->recursive_ns += cell->times.recursive_ns;
	u64_add(&function->timed_calls, cell->timed);
	function->open_calls += cell->open;
	u64_add(&thread->calls, cell->calls);
	if (cell->calls > *most_calls) {
		*most_calls = cell->calls;
		thread->hottest = cell->function;
	}

	struct prof_time total = estimate_time(&cell->times.total);

	u64_add(&p->store->function_sums[cell->function].off_cpu_ns, u64_min(total.ns, off_cpu_ns(thread)));
	ranks_add(p, cell->function, RANK_CALLS, cell->calls);
	ranks_add(p, cell->function, RANK_WALL_TOTAL, total.ns);
	if (g->m->options->split && (cell->calls || total.ns))
		*PROF_APPEND(p->function_shares, p->function_share_count) = (struct prof_function_share){
			cell->thread, cell->function, cell->calls, total, wall_self(&cell->times, total),
		};
}

static void add_edge(struct gathering *g, struct edge *edge)
{
	struct profile *p = g->m->p;

	if (!edge->calls && edge->time.ns < 1)
		return;

	uint32_t arc = prof_add_calls(p, edge->caller, edge->callee, edge->tail_call, edge->calls);

	fit_into_life(g, edge->thread, &edge->time);
	estimate_add(&p->store->arc_sums[arc], &edge->time, 1);
	if (g->m->options->split)
		*PROF_APPEND(p->arc_shares, p->arc_share_count) =
		        (struct prof_arc_share){ edge->thread, arc, edge->calls, estimate_time(&edge->time) };
}

void merge_calls(struct merge *m)
{
	const struct prof_process *process = m->process;
	struct gathering g = { .m = m, .indirect = prof_alloc(process->thread_count, sizeof *g.indirect) };
	AUTO_FREE uint64_t *most_calls = prof_alloc(process->thread_count, sizeof *most_calls);

	gather(&g, m->now, 1);
	if (m->before)
		gather(&g, m->before, -1);
	find_errors_of_children(&g);
	for (uint32_t i = 0; i < g.cell_count; i++)
		add_cell(&g, &g.cells[i], &most_calls[g.cells[i].thread - process->first_thread]);
	for (uint32_t i = 0; i < g.edge_count; i++)
		add_edge(&g, &g.edges[i]);
	add_histograms(m);
	index_map_free(&g.cell_index);
	index_map_free(&g.edge_index);
	free(g.cells);
	free(g.edges);
	free(g.indirect);
}
