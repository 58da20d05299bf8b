/* src/base/string.h: the few functions of <string.h> that the recorder brings along, hidden. */
#ifndef SRC_BASE_STRING_H
#define SRC_BASE_STRING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void *memcpy(void *restrict to, const void *restrict from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
int memcmp(const void *a, const void *b, size_t size);
size_t strlen(const char *text);
int strcmp(const char *a, const char *b);
int strncmp(const char *a, const char *b, size_t limit);
char *strchr(const char *text, int byte);
char *strrchr(const char *text, int byte);
char *strstr(const char *text, const char *part);

static inline bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline const char *file_name_of(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* Unaligned access. */
static inline int32_t load_i32(const void *from)
{
	int32_t value;

	__builtin_memcpy(&value, from, sizeof value);
	return value;
}

static inline void store_i32(void *to, int32_t value)
{
	__builtin_memcpy(to, &value, sizeof value);
}

#endif
