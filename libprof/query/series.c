#include "libprof/query/series.h"

#include <stdlib.h>
#include <sys/param.h>

#include "libprof/query/selection.h"
#include "libprof/util/memory.h"

static void add_timeline(struct series *series, const struct prof_timeline *timeline)
{
	for (size_t i = 0; i < PROF_TIMELINE_BUCKETS; i++) {
		series->cpu_ns[i] += timeline->cpu_ns[i];
		series->total_ns += timeline->cpu_ns[i];
	}
}

static int compare_series(const void *left, const void *right)
{
	const struct series *a = left, *b = right;

	return a->total_ns != b->total_ns ? descending(a->total_ns, b->total_ns)
	                                  : descending(b->owner, a->owner);
}

struct series series_total(const struct profile *profile)
{
	struct series total = { 0 };

	for (uint32_t i = 0; i < profile->timeline_count; i++)
		add_timeline(&total, &profile->timelines[i]);
	return total;
}

struct series *series_ranked(const struct profile *profile, bool by_thread, uint32_t *count)
{
	*count = by_thread ? profile->thread_count : profile->library_count;

	struct series *all = prof_alloc(*count, sizeof *all);

	for (uint32_t i = 0; i < profile->timeline_count; i++) {
		const struct prof_timeline *timeline = &profile->timelines[i];
		uint32_t owner = by_thread ? timeline->thread : timeline->library;

		if (owner != PROF_NONE && profile->libraries[timeline->library].selected) {
			all[owner].owner = owner;
			add_timeline(&all[owner], timeline);
		}
	}
	qsort(all, *count, sizeof *all, compare_series);
	while (*count > 0 && all[*count - 1].total_ns == 0)
		--*count;
	return all;
}

double series_cores(const struct profile *profile, const struct series *series, double start_ns,
                    double end_ns)
{
	double bucket_ns = (double)profile->bucket_ns, busy = 0;

	for (size_t i = 0; i < profile->bucket_count; i++) {
		double overlap =
		        MIN(end_ns, (double)(i + 1) * bucket_ns) - MAX(start_ns, (double)i * bucket_ns);

		if (overlap > 0)
			busy += (double)series->cpu_ns[i] * overlap / bucket_ns;
	}
	return busy / (end_ns - start_ns);
}
