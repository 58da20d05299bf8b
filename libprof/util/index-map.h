/* libprof/util/index-map.h: a hash table from a pair of words to an array index. All zeros is an empty one.
 */
#ifndef LIBPROF_UTIL_INDEX_MAP_H
#define LIBPROF_UTIL_INDEX_MAP_H

#include <stddef.h>
#include <stdint.h>

struct index_map {
	struct index_slot *slots;
	size_t capacity, count;
};

/* The index stored for (A, B), or UINT32_MAX. */
uint32_t index_map_find(const struct index_map *map, uint64_t a, uint32_t b);

/* The index stored for (A, B). If there is none, stores and returns FRESH, which is below UINT32_MAX. */
uint32_t index_map_intern(struct index_map *map, uint64_t a, uint32_t b, uint32_t fresh);

/* Leaves MAP empty. */
void index_map_free(struct index_map *map);

static inline uint64_t index_pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

#endif
