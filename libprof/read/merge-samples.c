/* One process's samples: stacks, hotspots and the timeline. */
#include <string.h>

#include "libprof/model/ranks.h"
#include "libprof/model/timeline.h"
#include "libprof/model/tree.h"
#include "libprof/read/merge.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

static uint64_t periods_to_ns(const struct merge *m, uint64_t now, uint64_t before)
{
	return u64_product(u64_sub(now, before), recording_header(m->now)->sample_period_ns);
}

void merge_read_stacks(struct merge *m)
{
	const struct record_list *list = &m->now->lists[SP_CONTEXT];
	struct prof_context *nodes = m->nodes = prof_alloc(list->count, sizeof *nodes);
	AUTO_FREE bool *guessed = prof_alloc(list->count, sizeof *guessed);

	for (uint32_t i = 0; i < list->count; i++) {
		const struct sp_context *now = recording_at(m->now, list->refs[i]);
		const struct sp_context *before = recording_find(m->before, list->refs[i], SP_CONTEXT);
		bool outermost = !recording_find(m->now, now->parent, SP_CONTEXT);
		struct prof_context *node = &nodes[i];

		node->function = merge_function(m, now->function);
		node->parent = outermost ? PROF_NONE : recording_ordinal(m->now, now->parent);
		node->thread = outermost ? merge_thread(m, now->parent) : nodes[node->parent].thread;
		node->cut = outermost ? now->record.flags & SP_CONTEXT_CUT : nodes[node->parent].cut;
		guessed[i] = outermost ? now->record.flags & SP_CONTEXT_GUESSED : guessed[node->parent];
		if (!outermost && prof_in_recorder(m->p, nodes[node->parent].function))
			node->parent = nodes[node->parent].parent;
		if (node->thread != PROF_NONE)
			node->self_ns = periods_to_ns(m, now->periods, before ? before->periods : 0);
		u64_add(&m->p->cpu_guessed_ns, guessed[i] ? node->self_ns : 0);
	}
}

/* Leaves out the stacks that neither ran nor waited: those of system calls that never blocked. */
static void add_contexts(struct merge *m, const struct prof_context *nodes, uint32_t count)
{
	struct profile *p = m->p;
	AUTO_FREE bool *waited = prof_alloc(count, sizeof *waited);

	for (uint32_t i = 0; i < m->wait_count; i++)
		for (uint32_t at = m->waits[i].node; at != PROF_NONE && !waited[at]; at = nodes[at].parent)
			waited[at] = true;
	m->contexts = prof_alloc(count, sizeof *m->contexts);
	for (uint32_t i = 0; i < count; i++) {
		const struct prof_context *node = &nodes[i];
		uint32_t parent = node->parent == PROF_NONE ? PROF_NONE : m->contexts[node->parent];

		m->contexts[i] = PROF_NONE;
		if (node->thread == PROF_NONE || !(node->total_ns || waited[i]))
			continue;
		m->contexts[i] = prof_add_context(p, m->options->split ? node->thread : PROF_NONE, parent,
		                                  node->function, parent == PROF_NONE && node->cut);

		struct prof_context *context = &p->contexts[m->contexts[i]];

		u64_add(&context->self_ns, node->self_ns);
		u64_add(&context->blocked_self_ns, node->blocked_self_ns);
		u64_add(&context->no_core_self_ns, node->no_core_self_ns);
		u64_add(&p->threads[node->thread].cpu_ns, node->self_ns);
	}
}

static void find_hottest(struct merge *m, const struct prof_context *nodes, uint32_t count)
{
	AUTO_FREE uint64_t *sums = prof_alloc(count, sizeof *sums);
	AUTO_FREE uint64_t *highest = prof_alloc(m->process->thread_count, sizeof *highest);
	struct index_map first_node = { 0 };

	for (uint32_t i = 0; i < count; i++) {
		if (!nodes[i].self_ns)
			continue;

		uint64_t *sum = &sums[index_map_intern(&first_node, nodes[i].thread, nodes[i].function, i)];
		uint64_t *record = &highest[nodes[i].thread - m->process->first_thread];

		u64_add(sum, nodes[i].self_ns);
		if (*sum > *record) {
			*record = *sum;
			m->p->threads[nodes[i].thread].hottest = nodes[i].function;
		}
	}
	index_map_free(&first_node);
}

static void add_to_rank(struct merge *m, const struct tree *tree, const struct prof_context *nodes)
{
	AUTO_FREE uint32_t *keys = prof_alloc(tree->count, sizeof *keys);
	struct index_map first_node = { 0 };

	/* Keys local to the process keep the work from growing with the whole profile. */
	for (uint32_t i = 0; i < tree->count; i++)
		keys[i] = index_map_intern(&first_node, nodes[i].function, 0, i);
	index_map_free(&first_node);
	tree_keep_outermost(tree, keys, tree->count);
	for (uint32_t i = 0; i < tree->count; i++) {
		ranks_add(m->p, nodes[i].function, RANK_CPU_SELF, nodes[i].self_ns);
		if (keys[i] != PROF_NONE)
			ranks_add(m->p, nodes[i].function, RANK_CPU_TOTAL, nodes[i].total_ns);
	}
}

static void add_unbounded(struct merge *m, uint32_t thread, uint32_t hotspot, uint64_t cpu_ns)
{
	struct prof_store *store = m->p->store;
	struct unbounded_samples like = { m->options->split ? thread : PROF_NONE, hotspot, 0 };
	uint32_t index =
	        index_map_intern(&store->unbounded_index, like.thread, hotspot, store->unbounded_count);

	if (index == store->unbounded_count)
		*PROF_APPEND(store->unbounded, store->unbounded_count) = like;
	u64_add(&store->unbounded[index].cpu_ns, cpu_ns);
}

static void add_hotspot(struct merge *m, sp_ref ref)
{
	static const struct sp_hotspot unborn;
	struct profile *p = m->p;
	const struct sp_hotspot *now = recording_at(m->now, ref);
	const struct sp_hotspot *before = recording_find(m->before, ref, SP_HOTSPOT) ?: &unborn;
	uint32_t thread = merge_thread(m, now->thread), function = merge_function(m, now->function);
	uint64_t samples = u64_sub(now->samples, before->samples);

	if (thread == PROF_NONE || !samples)
		return;

	uint32_t hotspot = prof_add_hotspot(p, function, now->address);
	uint64_t cpu_ns = periods_to_ns(m, now->periods, before->periods);

	if (now->record.flags & SP_HOTSPOT_RUNTIME_CALL) {
		p->has_runtime_calls = true;
		u64_add(&p->hotspots[hotspot].runtime_samples, samples);
		u64_add(&p->hotspots[hotspot].runtime_ns, cpu_ns);
		return;
	}
	u64_add(&p->hotspots[hotspot].samples, samples);
	u64_add(&p->hotspots[hotspot].cpu_ns, cpu_ns);
	u64_add(&p->threads[thread].samples, samples);
	if (p->functions[function].flags & SP_FUNCTION_UNBOUNDED)
		add_unbounded(m, thread, hotspot, cpu_ns);
}

/* The periods of NOW that were not yet in BEFORE, whose buckets may be finer. */
static void new_periods(const struct sp_timeline *now, const struct sp_timeline *before, uint32_t *periods)
{
	memcpy(periods, now->periods[now->shift & 1], sizeof now->periods[0]);
	if (!before || before->shift > now->shift)
		return;
	for (uint64_t i = 0; i < SP_TIMELINE_BUCKETS; i++) {
		uint32_t *bucket = &periods[i >> (now->shift - before->shift)];

		*bucket = (uint32_t)u64_sub(*bucket, before->periods[before->shift & 1][i]);
	}
}

static void add_timeline(struct merge *m, sp_ref ref)
{
	const struct sp_timeline *now = recording_at(m->now, ref);
	uint32_t thread = merge_thread(m, now->thread);
	uint32_t library = m->libraries[recording_ordinal(m->now, now->library)];
	uint32_t periods[SP_TIMELINE_BUCKETS];

	if (thread == PROF_NONE)
		return;
	new_periods(now, recording_find(m->before, ref, SP_TIMELINE), periods);
	for (uint64_t i = 0; i < SP_TIMELINE_BUCKETS; i++) {
		if (!periods[i])
			continue;

		uint64_t start = merge_time(m, i << now->shift), end = merge_time(m, (i + 1) << now->shift);
		uint64_t last_seen = m->p->threads[thread].end_ns;

		timeline_add(m->p, m->options->split ? thread : PROF_NONE, library, start,
		             last_seen > start ? u64_min(end, last_seen) : end,
		             periods_to_ns(m, periods[i], 0));
	}
}

void merge_samples(struct merge *m)
{
	const struct record_list *lists = m->now->lists;

	add_contexts(m, m->nodes, m->tree.count);
	find_hottest(m, m->nodes, m->tree.count);
	if (m->process->rank != SP_NO_RANK)
		add_to_rank(m, &m->tree, m->nodes);
	for (uint32_t i = 0; i < lists[SP_HOTSPOT].count; i++)
		add_hotspot(m, lists[SP_HOTSPOT].refs[i]);
	for (uint32_t i = 0; i < lists[SP_TIMELINE].count; i++)
		add_timeline(m, lists[SP_TIMELINE].refs[i]);
}
