#include "libprof/model/ranks.h"

#include <stdlib.h>

#include "libprof/model/store.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

struct figure {
	uint64_t current, min, max, sum;
	int32_t min_rank, max_rank;
};

struct ranked_function {
	struct figure figures[RANK_FIGURES];
	uint32_t ranks_met;
	uint32_t first_ranks_met; /* without a gap, from the first rank on */
	bool touched;
};

struct ranks {
	int32_t current;
	int32_t *order; /* as they came; a rank of each of two summed runs is here twice */
	uint32_t count;
	struct index_map distinct;
	struct ranked_function *functions;
	uint32_t *touched; /* the functions that the current rank met */
	uint32_t function_count, touched_count;
};

static void close_figure(struct figure *figure, int32_t rank, bool first)
{
	if (first || figure->current < figure->min) {
		figure->min = figure->current;
		figure->min_rank = rank;
	}
	if (first || figure->current > figure->max) {
		figure->max = figure->current;
		figure->max_rank = rank;
	}
	u64_add(&figure->sum, figure->current);
	figure->current = 0;
}

static void close_rank(struct ranks *ranks)
{
	for (uint32_t i = 0; i < ranks->touched_count; i++) {
		struct ranked_function *function = &ranks->functions[ranks->touched[i]];

		for (int kind = 0; kind < RANK_FIGURES; kind++)
			close_figure(&function->figures[kind], ranks->current, function->ranks_met == 0);
		if (++function->ranks_met == ranks->count)
			function->first_ranks_met = ranks->count;
		function->touched = false;
	}
	ranks->touched_count = 0;
}

void ranks_enter(struct profile *p, int32_t rank)
{
	struct ranks *ranks = p->store->ranks;

	if (rank == (ranks ? ranks->current : SP_NO_RANK))
		return;
	if (!ranks)
		ranks = p->store->ranks = prof_alloc(1, sizeof *ranks);
	close_rank(ranks);
	ranks->current = rank;
	if (rank != SP_NO_RANK) {
		*PROF_APPEND(ranks->order, ranks->count) = rank;
		index_map_intern(&ranks->distinct, (uint32_t)rank, 0, 0);
	}
}

void ranks_add(struct profile *p, uint32_t function, enum rank_figure figure, uint64_t value)
{
	struct ranks *ranks = p->store->ranks;

	if (!ranks || ranks->current == SP_NO_RANK || !value)
		return;
	while (ranks->function_count <= function)
		ranks->functions =
		        prof_grow(ranks->functions, ranks->function_count++, sizeof *ranks->functions);
	if (!ranks->functions[function].touched)
		*PROF_APPEND(ranks->touched, ranks->touched_count) = function;
	ranks->functions[function].touched = true;
	u64_add(&ranks->functions[function].figures[figure].current, value);
}

static struct prof_spread spread_of(const struct ranks *ranks, uint32_t function, enum rank_figure kind)
{
	if (function >= ranks->function_count || !ranks->functions[function].ranks_met)
		return (struct prof_spread){ .min_rank = ranks->order[0], .max_rank = ranks->order[0] };

	const struct figure *figure = &ranks->functions[function].figures[kind];
	uint32_t first_absent = ranks->functions[function].first_ranks_met;
	bool everywhere = first_absent == ranks->count;

	return (struct prof_spread){
		.min = everywhere ? figure->min : 0,
		.mean = u64_sum(figure->sum, ranks->count / 2) / ranks->count,
		.max = figure->max,
		.min_rank = everywhere ? figure->min_rank : ranks->order[first_absent],
		.max_rank = figure->max_rank,
	};
}

void ranks_finish(struct profile *p)
{
	const struct ranks *ranks = p->store->ranks;

	ranks_enter(p, SP_NO_RANK);
	p->ranks = ranks ? (uint32_t)ranks->distinct.count : 0;
	if (p->ranks < 2)
		return;

	struct prof_rank_spread *spreads = pool_alloc(&p->store->pool, p->function_count, sizeof *spreads);

	for (uint32_t i = 0; i < p->function_count; i++) {
		spreads[i] = (struct prof_rank_spread){
			.calls = spread_of(ranks, i, RANK_CALLS),
			.wall_total_ns = spread_of(ranks, i, RANK_WALL_TOTAL),
			.cpu_self_ns = spread_of(ranks, i, RANK_CPU_SELF),
			.cpu_total_ns = spread_of(ranks, i, RANK_CPU_TOTAL),
		};
		p->functions[i].ranks = &spreads[i];
	}
}

void ranks_free(struct ranks *ranks)
{
	if (!ranks)
		return;
	index_map_free(&ranks->distinct);
	free(ranks->order);
	free(ranks->functions);
	free(ranks->touched);
	free(ranks);
}
