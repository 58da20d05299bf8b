/* One process's counts and wall times. They are first gathered by thread, since that is where calls nest. */
#include <math.h>
#include <stdlib.h>

#include "libprof/derive/wall.h"
#include "libprof/model/ranks.h"
#include "libprof/read/gathering.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

struct open_call {
	uint32_t cell, edge;
	uint64_t since;
	double ns; /* how long it had run when its thread was last seen */
};

struct open_calls {
	struct open_call *at;
	uint32_t count;
};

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

/* What either format holds for one thread's calls at one site. */
struct site_calls {
	sp_ref thread, site;
	uint64_t calls, timed, open_since;
	struct estimate time;
	double recursive_ns;
};

static struct site_calls read_tally(const struct recording *r, const struct sp_tally *tally)
{
	struct site_calls s = { tally->thread, tally->site, tally->calls, tally->timed,
		                .open_since = tally->open_since };

	s.time = estimate_of_tally(tally, recording_ns_per_tick(r), &s.recursive_ns);
	return s;
}

static struct site_calls read_calls(const struct merge *m, const struct recording *r,
                                    const struct sp_calls *calls, const struct sp_timed_calls *timed)
{
	const struct sp_site *site = recording_at(r, calls->site);
	uint32_t thread = merge_thread(m, calls->thread);
	struct prof_states states =
	        thread == PROF_NONE ? (struct prof_states){ 0 } : m->p->threads[thread].states;
	bool recursive = !(site->record.flags & SP_SITE_ANY_CALLER) &&
	                 merge_function(m, site->caller) == merge_function(m, site->callee);
	struct site_calls s = { calls->thread, calls->site, calls->calls, timed->timed,
		                .open_since = timed->open_since };

	s.time = estimate_of_calls(calls->calls, timed, recording_ns_per_tick(r),
	                           percent_of(states.no_core_ns, states.running_ns) / 100, recursive,
	                           &s.recursive_ns);
	return s;
}

static void gather_site(struct gathering *g, const struct recording *r, struct site_calls s, int sign,
                        struct open_calls *open)
{
	const struct sp_site *site = recording_at(r, s.site);
	struct edge like = {
		.thread = merge_thread(g->m, s.thread),
		.caller = merge_function(g->m, site->via ? site->via : site->caller),
		.callee = merge_function(g->m, site->callee),
		.tail_call = site->record.flags & SP_SITE_TAIL_CALL,
	};

	if (!s.calls || like.thread == PROF_NONE || like.caller == PROF_NONE || like.callee == PROF_NONE)
		return;
	if (site->record.flags & SP_SITE_ANY_CALLER)
		like.caller = PROF_NONE;

	struct open_call place = { cell_for(g, like.thread, like.callee), edge_for(g, &like), s.open_since,
		                   0 };
	struct cell *cell = &g->cells[place.cell];
	struct edge *edge = &g->edges[place.edge];

	cell->calls = shifted(cell->calls, s.calls, sign);
	cell->timed = shifted(cell->timed, s.timed, sign);
	edge->calls = shifted(edge->calls, s.calls, sign);
	cell->times.recursive_ns += sign * s.recursive_ns;
	estimate_add(&cell->times.total, &s.time, sign);
	estimate_add(&edge->sums.time, &s.time, sign);
	if (s.open_since) {
		place.ns = (double)u64_sub(recording_thread_end(r, recording_at(r, s.thread)),
		                           recording_time(r, s.open_since));
		*PROF_APPEND(open->at, open->count) = place;
	}
}

static void gather_sites(struct gathering *g, const struct recording *r, int sign, struct open_calls *open)
{
	static const struct sp_timed_calls none;
	AUTO_FREE const struct sp_timed_calls **timed = prof_alloc(r->lists[SP_CALLS].count, sizeof *timed);

	for (uint32_t i = 0; i < r->lists[SP_TALLY].count; i++)
		gather_site(g, r, read_tally(r, recording_item(r, SP_TALLY, i)), sign, open);
	for (uint32_t i = 0; i < r->lists[SP_TIMED_CALLS].count; i++) {
		const struct sp_timed_calls *record = recording_item(r, SP_TIMED_CALLS, i);

		timed[recording_ordinal(r, record->calls)] = record;
	}
	for (uint32_t i = 0; i < r->lists[SP_CALLS].count; i++)
		gather_site(g, r, read_calls(g->m, r, recording_item(r, SP_CALLS, i), timed[i] ?: &none),
		            sign, open);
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
			                 .timed_ns = calls[i].ns,
			                 .covered = 1,
			                 .measured = recording_end_is_known(r) };

		estimate_add(&cell->times.total, &time, sign);
		estimate_add(&g->edges[calls[i].edge].sums.time, &time, sign);
		if (outer && outer->thread == cell->thread)
			outer->times.children.ns += sign * time.ns;
		cell->open |= sign > 0;
		outer = cell;
	}
}

/* Adds the figures of R if SIGN is 1, and takes them away if it is -1. */
static void gather(struct gathering *g, const struct recording *r, int sign)
{
	struct open_calls open = { 0 };

	gather_sites(g, r, sign, &open);
	gather_open_calls(g, r, open.at, open.count, sign);
	free(open.at);
	for (uint32_t i = 0; i < r->lists[SP_DURATIONS].count; i++) {
		const struct sp_durations *durations = recording_item(r, SP_DURATIONS, i);
		uint32_t cell = index_map_find(&g->cell_index, merge_thread(g->m, durations->thread),
		                               merge_function(g->m, durations->function));

		if (cell < g->cell_count)
			g->cells[cell].times.children.ns +=
			        sign * (double)durations->children * recording_ns_per_tick(r);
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
		                       recording_ns_per_tick(m->now));
	}
}

/* Format 1 weighs the time of a function's counted callees, but does not give its error. Take that from the
 * arcs that leave the function and, for the rest, in proportion from all the calls that untimed code made in
 * the thread. */
static void add_errors_to_children(struct cell *cell, const struct estimate *indirect)
{
	double ns = cell->times.children.ns, rest = ns - cell->direct.ns;

	cell->times.children = cell->direct;
	if (rest >= 1 && indirect->ns >= 1)
		estimate_add(&cell->times.children, indirect, fmin(rest / indirect->ns, 1));
	cell->times.children.ns = ns;
}

/* Format 2 holds only the callees that were timed. The arcs tell of the others, unless uncounted code lies in
 * between: then only stacks can, and without them any of the function's time may be theirs. */
static void add_untimed_children(struct cell *cell, const struct estimate *indirect, bool sampled)
{
	struct estimate *children = &cell->times.children;
	double ns = fmax(children->ns, cell->direct.ns);

	*children = cell->direct;
	children->ns = ns;
	if (!sampled)
		children->doubt_ns +=
		        fmax(fmin(indirect->ns - indirect->timed_ns, cell->times.total.ns - ns), 0);
	if (children->doubt_ns >= 1)
		children->covered = fmax(children->covered, 1);
}

/* In format 2 many sites of a short function are never timed. Their calls are taken to be like its others,
 * give or take as much again. */
static void guess_untimed_sites(struct gathering *g)
{
	FOR_EACH (struct edge, edge, g->edges, g->edge_count) {
		const struct estimate *all =
		        &g->cells[index_map_find(&g->cell_index, edge->thread, edge->callee)].times.total;
		struct estimate *time = &edge->sums.time;

		if (time->untimed < 1 || all->covered < 1)
			continue;

		double ns = time->untimed * fmax(all->ns, 0) / all->covered;

		time->ns += ns;
		time->doubt_ns += ns;
		time->covered += time->untimed;
		time->untimed = 0;
	}
}

static void complete_children(struct gathering *g)
{
	uint32_t first_thread = g->m->process->first_thread;
	bool weighted = g->m->now->lists[SP_TALLY].count;

	if (!weighted)
		guess_untimed_sites(g);
	for (uint32_t i = 0; i < g->edge_count; i++) {
		const struct edge *edge = &g->edges[i];
		uint32_t caller = index_map_find(&g->cell_index, edge->thread, edge->caller);
		struct estimate time = edge->sums.time;

		/* A callee that was never timed may have taken any part of its caller's time. */
		if (!weighted && time.untimed >= 1 && caller != PROF_NONE) {
			time.covered += time.untimed;
			time.doubt_ns +=
			        fmax(g->cells[caller].times.total.ns - g->cells[caller].direct.doubt_ns, 0);
		}
		time.untimed = 0;
		estimate_add(caller == PROF_NONE ? &g->indirect[edge->thread - first_thread]
		                                 : &g->cells[caller].direct,
		             &time, 1);
	}
	FOR_EACH (struct cell, cell, g->cells, g->cell_count) {
		if (weighted)
			add_errors_to_children(cell, &g->indirect[cell->thread - first_thread]);
		else
			add_untimed_children(cell, &g->indirect[cell->thread - first_thread],
			                     recording_header(g->m->now)->sample_period_ns);
	}
}

/* A killed process lived at least as long as the calls that it finished. Otherwise a thread's life is known,
 * and bounds what an estimate may claim. */
static void fit_into_life(const struct gathering *g, uint32_t index, struct estimate *time)
{
	struct prof_thread *thread = &g->m->p->threads[index];
	double life = (double)merge_life(g->m, thread);

	if (time->ns <= life)
		return;
	if (recording_end_is_known(g->m->now) || thread->states.known)
		time->ns = life;
	else if (thread->threads == 1)
		thread->end_ns = u64_max(thread->end_ns, u64_sum(thread->start_ns,
		                                                 u64_round(time->ns - estimate_error(time))));
}

static void fit_into_lives(struct gathering *g)
{
	for (uint32_t i = 0; i < g->cell_count; i++)
		fit_into_life(g, g->cells[i].thread, &g->cells[i].times.total);
	for (uint32_t i = 0; i < g->edge_count; i++)
		fit_into_life(g, g->edges[i].thread, &g->edges[i].sums.time);
}

/* UINT64_MAX if that is not known. */
static uint64_t off_cpu_ns(const struct prof_thread *thread)
{
	uint64_t cpu_ns = u64_sum(thread->user_ns, thread->system_ns);

	if (thread->states.known)
		return thread->states.life_ns - thread->states.running_ns;
	return cpu_ns && thread->threads == 1 ? u64_sub(thread->end_ns - thread->start_ns, cpu_ns)
	                                      : UINT64_MAX;
}

static void add_cell(struct gathering *g, struct cell *cell, uint64_t *most_calls)
{
	struct profile *p = g->m->p;
	struct prof_function *function = &p->functions[cell->function];
	struct prof_thread *thread = &p->threads[cell->thread];
	struct call_times *sum = &p->store->function_sums[cell->function].times;

	cell->times.life_ns = merge_life(g->m, thread);
	u64_add(&sum->life_ns, cell->times.life_ns);
	sum->has_stacks |= cell->times.has_stacks;
	sum->above_untimed |= cell->times.above_untimed;
	stack_time_add(&sum->stack_total, &cell->times.stack_total);
	stack_time_add(&sum->stack_self, &cell->times.stack_self);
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

	struct prof_time total = wall_total(function, &cell->times);

	u64_add(&p->store->function_sums[cell->function].off_cpu_ns, u64_min(total.ns, off_cpu_ns(thread)));
	ranks_add(p, cell->function, RANK_CALLS, cell->calls);
	ranks_add(p, cell->function, RANK_WALL_TOTAL, total.ns);
	if (g->m->options->split && (cell->calls || total.ns))
		*PROF_APPEND(p->function_shares, p->function_share_count) = (struct prof_function_share){
			cell->thread,
			cell->function,
			cell->calls,
			total,
			wall_self(function, &cell->times, total),
		};
}

static void add_edge(struct gathering *g, struct edge *edge)
{
	struct profile *p = g->m->p;

	if (!edge->calls && edge->sums.time.ns < 1)
		return;
	if (edge->caller == PROF_NONE) {
		p->callers_sampled = true;
		u64_add(&p->functions[edge->callee].calls, edge->calls);
		return;
	}

	uint32_t arc = prof_add_calls(p, edge->caller, edge->callee, edge->tail_call, edge->calls);
	struct arc_sums *sum = &p->store->arc_sums[arc];

	estimate_add(&sum->time, &edge->sums.time, 1);
	sum->has_stacks |= edge->sums.has_stacks;
	stack_time_add(&sum->stacks, &edge->sums.stacks);
	if (g->m->options->split)
		*PROF_APPEND(p->arc_shares, p->arc_share_count) = (struct prof_arc_share){
			edge->thread,
			arc,
			edge->calls,
			prof_time_within(wall_of_arc(p, &p->arcs[arc], &edge->sums),
			                 merge_life(g->m, &p->threads[edge->thread])),
		};
}

void merge_calls(struct merge *m)
{
	const struct prof_process *process = m->process;
	struct gathering g = { .m = m, .indirect = prof_alloc(process->thread_count, sizeof *g.indirect) };
	AUTO_FREE uint64_t *most_calls = prof_alloc(process->thread_count, sizeof *most_calls);

	gather(&g, m->now, 1);
	if (m->before)
		gather(&g, m->before, -1);
	complete_children(&g);
	if (!m->now->lists[SP_TALLY].count && recording_header(m->now)->timing != SP_TIMING_OFF)
		gather_stacks(&g);
	fit_into_lives(&g);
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
