#include "libprof/model/timeline.h"

#include <string.h>

#include "libprof/model/store.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	HALF = PROF_TIMELINE_BUCKETS / 2,
	FINEST_BUCKET_NS = 1 << 20, /* a power of two, like the recorder's buckets */
};

static void coarsen(struct profile *p)
{
	for (uint32_t row = 0; row < p->timeline_count; row++) {
		uint64_t *buckets = p->timelines[row].cpu_ns;

		for (size_t i = 0; i < HALF; i++)
			buckets[i] = u64_sum(buckets[2 * i], buckets[2 * i + 1]);
		memset(buckets + HALF, 0, HALF * sizeof *buckets);
	}
	p->bucket_ns *= 2;
	p->bucket_count = (p->bucket_count + 1) / 2;
}

static void reach(struct profile *p, uint64_t last_ns)
{
	if (!p->bucket_ns)
		p->bucket_ns = FINEST_BUCKET_NS;
	while (last_ns / p->bucket_ns >= PROF_TIMELINE_BUCKETS)
		coarsen(p);
	p->bucket_count = (uint32_t)u64_max(p->bucket_count, last_ns / p->bucket_ns + 1);
}

void timeline_add(struct profile *p, uint32_t thread, uint32_t library, uint64_t start_ns, uint64_t end_ns,
                  uint64_t cpu_ns)
{
	uint32_t row = index_map_intern(&p->store->timelines, thread, library, p->timeline_count);
	uint64_t last_ns = u64_max(start_ns, u64_sub(end_ns, 1));

	if (row == p->timeline_count)
		*PROF_APPEND(p->timelines, p->timeline_count) =
		        (struct prof_timeline){ .thread = thread, .library = library };
	reach(p, last_ns);

	uint64_t *buckets = p->timelines[row].cpu_ns;
	uint64_t i = start_ns / p->bucket_ns;

	for (; i < last_ns / p->bucket_ns; i++) {
		uint64_t boundary = (i + 1) * p->bucket_ns;
		uint64_t part = u64_min(cpu_ns, u64_share(cpu_ns, boundary - start_ns, end_ns - start_ns));

		u64_add(&buckets[i], part);
		cpu_ns -= part;
		start_ns = boundary;
	}
	u64_add(&buckets[i], cpu_ns);
}

void timeline_finish(struct profile *p)
{
	if (!p->timeline_count)
		return;
	reach(p, u64_sub(p->elapsed_ns, 1));
	/* A bucket that is shorter than a sample would show more than one CPU's worth, then nothing. */
	while (p->bucket_ns < p->sample_period_ns && p->bucket_count > 1)
		coarsen(p);
}
