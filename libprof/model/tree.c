#include "libprof/model/tree.h"

#include <stdlib.h>

#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

static void add_times(struct prof_context *node, uint64_t cpu_ns, uint64_t blocked_ns, uint64_t no_core_ns)
{
	u64_add(&node->total_ns, cpu_ns);
	u64_add(&node->blocked_total_ns, blocked_ns);
	u64_add(&node->no_core_total_ns, no_core_ns);
}

void tree_build(struct tree *tree, struct prof_context *nodes, uint32_t count)
{
	AUTO_FREE uint32_t *next_place = prof_alloc(count, sizeof *next_place);
	uint32_t next_root_place = 0;

	*tree = (struct tree){ count, prof_alloc(count, sizeof *tree->order),
		               prof_alloc(count, sizeof *tree->sizes) };
	for (uint32_t i = count; i-- > 0;) {
		tree->sizes[i]++;
		add_times(&nodes[i], nodes[i].self_ns, nodes[i].blocked_self_ns, nodes[i].no_core_self_ns);
		if (nodes[i].parent != PROF_NONE) {
			tree->sizes[nodes[i].parent] += tree->sizes[i];
			add_times(&nodes[nodes[i].parent], nodes[i].total_ns, nodes[i].blocked_total_ns,
			          nodes[i].no_core_total_ns);
		}
	}
	for (uint32_t i = 0; i < count; i++) {
		uint32_t *place =
		        nodes[i].parent == PROF_NONE ? &next_root_place : &next_place[nodes[i].parent];

		tree->order[*place] = i;
		next_place[i] = *place + 1;
		*place += tree->sizes[i];
	}
}

void tree_free(struct tree *tree)
{
	free(tree->order);
	free(tree->sizes);
}

void tree_keep_outermost(const struct tree *tree, uint32_t *keys, uint32_t key_count)
{
	AUTO_FREE uint32_t *covered_until = prof_alloc(key_count, sizeof *covered_until);

	for (uint32_t place = 0; place < tree->count; place++) {
		uint32_t node = tree->order[place];

		if (keys[node] == PROF_NONE)
			continue;
		if (place < covered_until[keys[node]])
			keys[node] = PROF_NONE;
		else
			covered_until[keys[node]] = place + tree->sizes[node];
	}
}
