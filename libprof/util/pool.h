/* libprof/util/pool.h: memory and strings that are all freed at once. All zeros is an empty pool. */
#ifndef LIBPROF_UTIL_POOL_H
#define LIBPROF_UTIL_POOL_H

#include "libprof/util/index-map.h"

struct pool {
	void **blocks;
	size_t block_count;
	char *spare;
	size_t spare_size;
	const char **strings;
	uint32_t string_count;
	struct index_map string_index;
};

/* COUNT zeroed items, aligned for any word. */
void *pool_alloc(struct pool *pool, size_t count, size_t size);

/* A NUL-terminated copy of the LENGTH bytes at TEXT, which hold no NUL. Equal texts give one pointer. */
const char *pool_intern(struct pool *pool, const char *text, size_t length);

void pool_free(struct pool *pool);

#endif
