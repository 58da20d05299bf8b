/* An MPI or Slurm job, rank against rank. */
#include "tools/views/text/sections.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "libprof/query/imbalance.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	OVERVIEW_FUNCTIONS = 8
};

void show_slowest_rank(struct text *text)
{
	static const char *const verbs[] = {
		[RANK_COMPUTES_LONGEST] = "of CPU time in",
		[RANK_TAKES_LONGEST] = "of wall time in",
		[RANK_WAITS_LEAST] = "waiting for the others in",
	};
	struct slowest_rank slowest = find_slowest_rank(text->profile);

	if (slowest.rank != SP_NO_RANK) {
		AUTO_FREE char *label = function_label(text, slowest.function);

		page_paragraph(&text->page, STYLE_BOLD, "",
		               "The slowest is rank %d: %s %s %s, against a mean of %s", slowest.rank,
		               show_duration(slowest.ns).text, verbs[slowest.evidence], label,
		               show_duration(slowest.mean_ns).text);
	} else if (text->profile->ranks > 1) {
		page_paragraph(&text->page, STYLE_PLAIN, "", "No rank stands out as the slowest");
	}
}

static bool has_ranks(const struct prof_function *function)
{
	return function->ranks && function_is_active(function);
}

static const struct prof_spread *spread_of(const struct prof_function *function, enum sort_key key)
{
	const struct prof_rank_spread *ranks = function->ranks;

	return key == SORT_CPU_SELF    ? &ranks->cpu_self_ns
	       : key == SORT_CPU_TOTAL ? &ranks->cpu_total_ns
	       : key == SORT_CALLS     ? &ranks->calls
	                               : &ranks->wall_total_ns;
}

static bool is_timed(const struct prof_function *function)
{
	return has_ranks(function) && function->wall_total.known;
}

static bool is_sampled(const struct prof_function *function)
{
	return has_ranks(function) && function->cpu_total_ns;
}

static bool is_counted(const struct prof_function *function)
{
	return has_ranks(function) && function->calls;
}

static struct figure spread_cell(struct text *text, const struct prof_function *function, enum sort_key key,
                                 uint64_t value)
{
	if (key == SORT_CALLS)
		return calls_cell(text, function->counted, value);
	return wall_cell(text, (struct prof_time){ .ns = value,
	                                           .known = true,
	                                           .estimated = key == SORT_WALL_TOTAL &&
	                                                        function->wall_total.estimated });
}

static void move_to_front(uint32_t *functions, uint32_t count, uint32_t function)
{
	for (uint32_t i = 0; i < count; i++) {
		if (functions[i] == function) {
			memmove(functions + 1, functions, i * sizeof *functions);
			functions[0] = function;
		}
	}
}

/* The function FIRST, unless it is PROF_NONE, leads whatever its size. */
static void show_spreads(struct text *text, enum sort_key key, uint32_t first)
{
	const char *group = key == SORT_CALLS        ? "calls of one rank"
	                    : key == SORT_WALL_TOTAL ? "total wall time"
	                    : key == SORT_CPU_SELF   ? "self CPU, sampled"
	                                             : "total CPU, sampled";
	const struct column columns[] = {
		{ group, "min", COLUMN_NUMBER, 0 },
		{ group, "mean", COLUMN_NUMBER, 0 },
		{ group, "max", COLUMN_NUMBER, 0 },
		{ NULL, "max/mean", COLUMN_NUMBER, 1 },
		{ NULL, key == SORT_CALLS ? "most" : "slowest", COLUMN_TEXT, 0 },
		{ NULL, "library", COLUMN_TEXT, 2 },
		{ NULL, "function", COLUMN_NAME, 0 },
	};
	uint32_t count;
	AUTO_FREE uint32_t *functions = functions_ranked_by(text, key,
	                                                    key == SORT_CALLS        ? is_counted
	                                                    : key == SORT_WALL_TOTAL ? is_timed
	                                                                             : is_sampled,
	                                                    &count);
	size_t shown = rows_to_show(text, count, OVERVIEW_FUNCTIONS);
	struct table *table = table_new(columns, ARRAY_SIZE(columns));

	move_to_front(functions, count, first);
	for (size_t i = 0; i < shown; i++) {
		const struct prof_function *function = &text->profile->functions[functions[i]];
		const struct prof_spread *spread = spread_of(function, key);

		table_row(table, STYLE_PLAIN);
		table_figure(table, 0, spread_cell(text, function, key, spread->min));
		table_figure(table, 1, spread_cell(text, function, key, spread->mean));
		table_figure(table, 2, spread_cell(text, function, key, spread->max));
		if (spread->mean)
			table_cell(table, 3, "%.2f", percent_of(spread->max, spread->mean) / 100);
		if (spread->max > spread->min)
			table_cell(table, 4, "rank %d", spread->max_rank);
		table_cell(table, 5, "%s", library_label(text, functions[i]));
		name_cell(text, table, 6, functions[i]);
	}
	if (count)
		page_heading(&text->page, "Functions over %s",
		             show_amount(text->profile->ranks, "rank").text);
	table_finish(table, &text->page);
	show_rest(text, count - shown, "function", "--ranks");
}

struct rank {
	int32_t number;
	const char *host;
	uint32_t processes;
	uint64_t start_ns, end_ns, cpu_ns, calls;
};

static int compare_ranks(const void *left, const void *right)
{
	return descending(((const struct rank *)right)->number, ((const struct rank *)left)->number);
}

/* Returns the sums over each rank's processes, in the order of the ranks, to be freed. */
static struct rank *sum_ranks(const struct profile *profile, size_t *count)
{
	struct rank *ranks = prof_alloc(profile->process_count, sizeof *ranks);
	size_t processes = 0;

	for (uint32_t i = 0; i < profile->process_count; i++) {
		const struct prof_process *process = &profile->processes[i];

		if (process->rank >= 0)
			ranks[processes++] = (struct rank){ process->rank,
				                            process->host,
				                            1,
				                            process->start_ns,
				                            process->start_ns + process->elapsed_ns,
				                            profile->history.ranged
				                                    ? process->cpu_ns
				                                    : process->user_ns + process->system_ns,
				                            process->calls };
	}
	qsort(ranks, processes, sizeof *ranks, compare_ranks);
	*count = 0;
	for (size_t i = 0; i < processes; i++) {
		if (*count == 0 || ranks[*count - 1].number != ranks[i].number) {
			ranks[(*count)++] = ranks[i];
			continue;
		}
		struct rank *sum = &ranks[*count - 1];
		sum->processes++;
		sum->start_ns = MIN(sum->start_ns, ranks[i].start_ns);
		sum->end_ns = MAX(sum->end_ns, ranks[i].end_ns);
		sum->cpu_ns += ranks[i].cpu_ns;
		sum->calls += ranks[i].calls;
	}
	return ranks;
}

static void show_each_rank(struct text *text)
{
	static const struct column columns[] = {
		{ NULL, "rank", COLUMN_NUMBER, 0 },      { NULL, "elapsed", COLUMN_NUMBER, 0 },
		{ NULL, "CPU time", COLUMN_NUMBER, 0 },  { NULL, "calls", COLUMN_NUMBER, 0 },
		{ NULL, "processes", COLUMN_NUMBER, 1 }, { NULL, "host", COLUMN_NAME, 0 },
	};
	size_t count;
	AUTO_FREE struct rank *ranks = sum_ranks(text->profile, &count);
	size_t shown = rows_to_show(text, count, 0);
	struct table *table = table_new(columns, ARRAY_SIZE(columns));

	FOR_EACH (const struct rank, rank, ranks, shown) {
		table_row(table, STYLE_PLAIN);
		table_cell(table, 0, "%d", rank->number);
		table_figure(table, 1, show_duration(rank->end_ns - rank->start_ns));
		table_figure(table, 2, show_duration(rank->cpu_ns));
		if (!text->profile->history.ranged)
			table_figure(table, 3, count_cell(text, rank->calls));
		table_figure(table, 4, count_cell(text, rank->processes));
		table_cell(table, 5, "%s", rank->host);
	}
	page_heading(&text->page, "Ranks");
	table_finish(table, &text->page);
	if (count == 0)
		show_nothing(text, "The run was no MPI or Slurm job, so it has no ranks; --processes splits "
		                   "it by process.");
	show_rest(text, count - shown, "rank", "--all");
}

bool show_ranks(struct text *text)
{
	enum sort_key sort = text->selection->sort;
	enum sort_key key = sort == SORT_CPU_SELF || sort == SORT_CPU_TOTAL || sort == SORT_CALLS
	                            ? sort
	                            : SORT_WALL_TOTAL;

	if (!text->overview)
		show_each_rank(text);
	if (text->options->rules.sort != SORT_DEFAULT || key != SORT_CPU_SELF) {
		show_spreads(text, key, PROF_NONE);
		return true;
	}

	/* A rank that is slow because it waits has no CPU time to show for it. */
	struct slowest_rank slowest = find_slowest_rank(text->profile);
	uint32_t culprit = slowest.rank == SP_NO_RANK ? PROF_NONE : slowest.function;
	bool by_wall = culprit != PROF_NONE && slowest.evidence != RANK_COMPUTES_LONGEST;
	if (!text->overview || !by_wall)
		show_spreads(text, SORT_CPU_SELF, by_wall ? PROF_NONE : culprit);
	if (!text->overview || by_wall)
		show_spreads(text, SORT_WALL_TOTAL, culprit);
	return true;
}
