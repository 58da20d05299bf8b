/* libprof/shared/hash.h: a small hash of text (FNV-1a), for names and tables. Freestanding. */
#ifndef LIBPROF_SHARED_HASH_H
#define LIBPROF_SHARED_HASH_H

#include <stddef.h>
#include <stdint.h>

static inline uint32_t hash_text(const char *text, size_t length)
{
	uint32_t hash = 0x811c9dc5;

	for (size_t i = 0; i < length; i++)
		hash = (hash ^ (uint8_t)text[i]) * 0x01000193;
	return hash;
}

#endif
