#include "src/objects/probe.h"

#include "src/arch/offsets.h"
#include "src/base/memory.h"

enum {
	STRETCH = 2048
};

uint32_t probe_new_tag(void)
{
	static uint32_t count;

	/* An odd multiple of a shortcut's size, so that a product with it is a byte offset into a table. */
	return (2 * count++ + 1) * 0x9e3779b1U * SHORTCUT_SIZE;
}

bool probe_is_mangled(const struct object *object, const struct probe *probe)
{
	const struct symbol_table *table = &object->dynamic_symbols;
	const char *name = probe->name < table->strings_size ? table->strings + probe->name : "";

	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

static size_t stretches(const struct object *object)
{
	return (object->code.end - object->code.start) / STRETCH + 1;
}

size_t probe_directory_size(const struct object *object)
{
	return (stretches(object) + 1) * sizeof(uint32_t);
}

void probe_write_directory(struct probe_set *set)
{
	uintptr_t start = set->object->code.start;
	uint32_t rank = 0;

	for (size_t i = 0; i <= stretches(set->object); i++) {
		while (rank < set->count && set->probes[rank].address < start + i * STRETCH)
			rank++;
		set->directory[i] = rank;
	}
}

size_t probe_rank(const struct probe_set *set, uintptr_t address)
{
	struct address_range code = set->object->code;

	if (!range_holds(code, address))
		return address < code.start ? 0 : set->count;
	const uint32_t *bounds = &set->directory[(address - code.start) / STRETCH];
	const struct probe *low = &set->probes[bounds[0]];

	if (bounds[0] == bounds[1])
		return bounds[0];
	for (size_t count = bounds[1] - bounds[0], half; (half = count / 2); count -= half)
		low += (low[half].address <= address) * half;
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
