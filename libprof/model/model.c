#include "libprof/model/model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "libprof/model/ranks.h"
#include "libprof/model/store.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

static void free_store(struct prof_store *store)
{
	struct index_map *maps[] = { &store->libraries, &store->functions, &store->names,
		                     &store->arcs,      &store->contexts,  &store->hotspots,
		                     &store->timelines, &store->warnings,  &store->waits,
		                     &store->ios };

	for (size_t i = 0; i < ARRAY_SIZE(maps); i++)
		index_map_free(maps[i]);
	pool_free(&store->pool);
	index_map_free(&store->unbounded_index);
	index_map_free(&store->foreign);
	index_map_free(&store->python_lines);
	free(store->unbounded);
	ranks_free(store->ranks);
	tree_free(&store->tree);
	free(store->library_sums);
	free(store->function_sums);
	free(store->arc_sums);
	free(store);
}

void prof_free(struct profile *p)
{
	if (!p)
		return;

	void *arrays[] = { p->libraries,       p->functions,  p->arcs,      p->cycles,  p->contexts,
		           p->hotspots,        p->lines,      p->processes, p->threads, p->warnings,
		           p->function_shares, p->arc_shares, p->timelines, p->waits,   p->ios };

	for (uint32_t i = 0; i < p->function_count; i++)
		free(p->functions[i].aliases);
	for (uint32_t i = 0; i < p->library_count; i++)
		free(p->libraries[i].unwatched_symbols);
	for (size_t i = 0; i < ARRAY_SIZE(arrays); i++)
		free(arrays[i]);
	free(p->history.events);
	free(p->history.calls);
	free(p->python_lines);
	free_store(p->store);
	free(p);
}

struct prof_name prof_own_name(const struct prof_function *function)
{
	return function->merged_count
	               ? function->merged[0]
	               : (struct prof_name){ function->name, function->short_name, function->scope };
}

char *prof_join_names(const char *const *names, uint32_t count, bool in_full)
{
	uint32_t room = in_full ? 16 : 3, distinct = 0;
	char *joined = NULL;

	for (uint32_t i = 0; i < count; i++) {
		uint32_t first = 0;

		while (strcmp(names[first], names[i]) != 0)
			first++;
		if (first < i || distinct++ >= room)
			continue;

		AUTO_FREE char *start = joined;

		joined = prof_format("%s%s%s", start ?: "", start ? " or " : "", names[i]);
	}
	if (distinct <= room)
		return joined;

	AUTO_FREE char *start = joined;

	return prof_format("%s or %u more", start, distinct - room);
}

const char *prof_counted_name(enum prof_counted counted)
{
	static const char *const names[] = {
		[PROF_COUNTED_NONE] = "none",
		[PROF_COUNTED_PARTIAL] = "partial",
		[PROF_COUNTED_EXACT] = "exact",
	};

	return names[counted];
}

const char *prof_wait_kind_name(enum sp_wait_kind kind)
{
	static const char *const names[SP_WAIT_KINDS] = {
		[SP_WAIT_LOCK] = "lock",   [SP_WAIT_SLEEP] = "sleep", [SP_WAIT_READ] = "read",
		[SP_WAIT_WRITE] = "write", [SP_WAIT_POLL] = "poll",   [SP_WAIT_CHILD] = "child",
		[SP_WAIT_OTHER] = "other",
	};

	return names[kind];
}

static uint64_t by_measure(enum prof_measure measure, uint64_t cpu_ns, uint64_t blocked_ns,
                           uint64_t no_core_ns)
{
	if (measure == PROF_MEASURE_WALL)
		return u64_sum(cpu_ns, u64_sum(blocked_ns, no_core_ns));
	return measure == PROF_MEASURE_BLOCKED ? blocked_ns : cpu_ns;
}

uint64_t prof_context_self(const struct prof_context *node, enum prof_measure measure)
{
	return by_measure(measure, node->self_ns, node->blocked_self_ns, node->no_core_self_ns);
}

uint64_t prof_context_total(const struct prof_context *node, enum prof_measure measure)
{
	return by_measure(measure, node->total_ns, node->blocked_total_ns, node->no_core_total_ns);
}

void prof_wait_add(struct prof_wait *sum, const struct prof_wait *part)
{
	sum->on_mutex |= part->on_mutex;
	sum->estimated |= part->estimated;
	sum->at_least |= part->at_least;
	sum->threads += part->threads;
	u64_add(&sum->count, part->count);
	u64_add(&sum->open, part->open);
	u64_add(&sum->blocked_ns, part->blocked_ns);
	u64_add(&sum->idle_ns, part->idle_ns);
}

void prof_states_add(struct prof_states *sum, const struct prof_states *part)
{
	if (!part->known)
		return;
	sum->no_core_known = part->no_core_known && (sum->no_core_known || !sum->known);
	sum->known = true;
	u64_add(&sum->life_ns, part->life_ns);
	u64_add(&sum->running_ns, part->running_ns);
	u64_add(&sum->no_core_ns, part->no_core_ns);
	u64_add(&sum->blocked_ns, part->blocked_ns);
	u64_add(&sum->unseen_ns, part->unseen_ns);
	u64_add(&sum->idle_ns, part->idle_ns);
}

void prof_time_add(struct prof_time *sum, struct prof_time part)
{
	u64_add(&sum->ns, part.ns);
	u64_add(&sum->error_ns, part.error_ns);
	sum->known |= part.known;
	sum->estimated |= part.estimated;
}

struct prof_time prof_time_within(struct prof_time time, uint64_t most_ns)
{
	if (u64_sum(time.ns, time.error_ns) <= most_ns)
		return time;

	uint64_t least_ns = u64_sub(u64_min(time.ns, most_ns), time.error_ns);

	/* An estimate becomes the middle of what is left of its range. One that was only a bound stays so. */
	if (prof_time_is_bound(time))
		time.ns = u64_min(time.ns, u64_sub(most_ns / 2, 1));
	else if (time.estimated)
		time.ns = least_ns + (most_ns - least_ns) / 2;
	else
		time.ns = u64_min(time.ns, most_ns);
	time.error_ns = most_ns - time.ns;
	return time;
}

/* Three deviations of a binomial count, and one sample for rounding. The share is taken as if there had been
 * one more hit and one more miss, or a function with all of a few samples, or none, would seem certain. */
uint64_t prof_cpu_error_ns(const struct profile *p, uint64_t cpu_ns)
{
	if (!p->samples || !p->cpu_ns)
		return p->sample_period_ns;

	double samples = (double)p->samples, sample_ns = (double)p->cpu_ns / samples;
	double share = (fmin((double)cpu_ns / sample_ns, samples) + 1) / (samples + 2);

	return u64_round((3 * sqrt(samples * share * (1 - share)) + 1) * sample_ns);
}
