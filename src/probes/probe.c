#include "src/probes/probe.h"

#include "src/arch/layout.h"
#include "src/base/memory.h"

uint32_t probe_new_tag(void)
{
	static uint32_t count;

	/* An odd multiple of a shortcut's size, so that a product with it is a byte offset into a table. */
	return (2 * count++ + 1) * 0x9e3779b1U * SHORTCUT_SIZE;
}

size_t probe_rank(const struct probe_set *set, uintptr_t address)
{
	const struct probe *low = set->probes;

	if (!set->count)
		return 0;
	/* Without a branch, and fetching both of the next steps: it runs for every binding. */
	for (size_t count = set->count, half; (half = count / 2); count -= half) {
		__builtin_prefetch(low + half / 2);
		__builtin_prefetch(low + half + half / 2);
		low += (low[half].address <= address) * half;
	}
	return (size_t)(low - set->probes) + (low->address <= address);
}

struct probe *probe_covering(const struct object *object, uintptr_t address)
{
	const struct probe_set *set = object->patches;
	size_t rank = set ? probe_rank(set, address) : 0;
	struct probe *probe = rank ? &set->probes[rank - 1] : NULL;

	return probe && (address == probe->address || address - probe->address < probe->size) ? probe : NULL;
}

struct probe *probe_of_stub(const struct probe_set *set, uintptr_t address)
{
	size_t low = 0, high = set->count, offset = address - (uintptr_t)set->area;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (set->probes[middle].stub <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &set->probes[low - 1] : NULL;
}

void probe_set_free(struct probe_set *set)
{
	while (set) {
		struct probe_set *next = set->next;

		memory_unmap(set->area, set->area_size);
		memory_unmap(set, set->mapped_size);
		set = next;
	}
}
