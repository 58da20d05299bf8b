#include "libprof/model/model.h"

#include <math.h>
#include <stdlib.h>

#include "libprof/model/ranks.h"
#include "libprof/model/store.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

static void free_store(struct prof_store *store)
{
	struct index_map *maps[] = {
		&store->libraries, &store->functions, &store->names,     &store->arcs,
		&store->contexts,  &store->hotspots,  &store->timelines, &store->warnings
	};

	for (size_t i = 0; i < ARRAY_SIZE(maps); i++)
		index_map_free(maps[i]);
	pool_free(&store->pool);
	index_map_free(&store->unbounded_index);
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
		           p->function_shares, p->arc_shares, p->timelines };

	for (uint32_t i = 0; i < p->function_count; i++)
		free(p->functions[i].aliases);
	for (size_t i = 0; i < ARRAY_SIZE(arrays); i++)
		free(arrays[i]);
	free_store(p->store);
	free(p);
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

void prof_time_add(struct prof_time *sum, struct prof_time part)
{
	u64_add(&sum->ns, part.ns);
	u64_add(&sum->error_ns, part.error_ns);
	sum->known |= part.known;
	sum->estimated |= part.estimated;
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
