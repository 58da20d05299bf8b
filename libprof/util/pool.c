#include "libprof/util/pool.h"

#include <stdlib.h>
#include <string.h>

#include "libprof/shared/format.h"
#include "libprof/util/memory.h"

enum {
	BLOCK_SIZE = 64 << 10,
	WORD = sizeof(uint64_t),
};

static void *add_block(struct pool *pool, size_t count, size_t size)
{
	return *PROF_APPEND(pool->blocks, pool->block_count) = prof_alloc(count, size);
}

void *pool_alloc(struct pool *pool, size_t count, size_t size)
{
	if (count > BLOCK_SIZE / 8 / size)
		return add_block(pool, count, size);

	size_t bytes = (count * size + WORD - 1) / WORD * WORD;

	if (bytes >= pool->spare_size) {
		pool->spare = add_block(pool, BLOCK_SIZE, 1);
		pool->spare_size = BLOCK_SIZE;
	}
	pool->spare_size -= bytes;
	return pool->spare + pool->spare_size;
}

static uint64_t hash_words(const char *text, size_t length)
{
	uint64_t hash = (uintptr_t)&pool_intern, word;

	for (; length >= WORD; text += WORD, length -= WORD) {
		memcpy(&word, text, WORD);
		hash = sp_checksum_step(hash, word);
	}
	word = 0;
	memcpy(&word, text, length);
	return sp_checksum_step(hash, word);
}

const char *pool_intern(struct pool *pool, const char *text, size_t length)
{
	uint64_t hash = hash_words(text, length);

	/* Texts with one hash are told apart by the key's second word. */
	for (uint32_t collisions = 0;; collisions++) {
		uint32_t index = index_map_intern(&pool->string_index, hash, collisions, pool->string_count);

		if (index == pool->string_count) {
			char *copy = memcpy(pool_alloc(pool, length + 1, 1), text, length);

			return *PROF_APPEND(pool->strings, pool->string_count) = copy;
		}
		if (strncmp(pool->strings[index], text, length) == 0 && !pool->strings[index][length])
			return pool->strings[index];
	}
}

void pool_free(struct pool *pool)
{
	for (size_t i = 0; i < pool->block_count; i++)
		free(pool->blocks[i]);
	free(pool->blocks);
	free(pool->strings);
	index_map_free(&pool->string_index);
	*pool = (struct pool){ 0 };
}
