#include "libprof/util/index-map.h"

#include <stdlib.h>

#include "libprof/shared/format.h"
#include "libprof/util/memory.h"

enum {
	FIRST_CAPACITY = 16,
};

struct index_slot {
	uint64_t a;
	uint32_t b;
	uint32_t successor; /* of the index, so that 0 marks a free slot and a miss gives UINT32_MAX */
};

static struct index_slot *probe(const struct index_map *map, uint64_t a, uint32_t b)
{
	/* Keys come from files: seeded by an address, the hash cannot be aimed at. */
	uint64_t hash = sp_checksum_step(sp_checksum_step((uintptr_t)&index_map_find, a), b);

	for (;; hash++) {
		struct index_slot *slot = &map->slots[hash & (map->capacity - 1)];

		if (!slot->successor || (slot->a == a && slot->b == b))
			return slot;
	}
}

static void grow(struct index_map *map)
{
	struct index_map old = *map;

	map->capacity = old.capacity ? old.capacity * 2 : FIRST_CAPACITY;
	map->slots = prof_alloc(map->capacity, sizeof *map->slots);
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].successor)
			*probe(map, old.slots[i].a, old.slots[i].b) = old.slots[i];
	free(old.slots);
}

uint32_t index_map_find(const struct index_map *map, uint64_t a, uint32_t b)
{
	return map->capacity ? probe(map, a, b)->successor - 1 : UINT32_MAX;
}

uint32_t index_map_intern(struct index_map *map, uint64_t a, uint32_t b, uint32_t fresh)
{
	if (map->count >= map->capacity / 4 * 3)
		grow(map);

	struct index_slot *slot = probe(map, a, b);

	if (!slot->successor) {
		*slot = (struct index_slot){ a, b, fresh + 1 };
		map->count++;
	}
	return slot->successor - 1;
}

void index_map_free(struct index_map *map)
{
	free(map->slots);
	*map = (struct index_map){ 0 };
}
