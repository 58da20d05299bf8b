#include "src/base/string.h"

/* Keeps the compiler from turning a loop back into a call of the function that holds it. */
#define OPAQUE(value) __asm__("" : "+r"(value))

static void copy_forwards(uint8_t *to, const uint8_t *from, size_t size)
{
	for (; size >= 8; size -= 8, to += 8, from += 8) {
		uint64_t word;

		__builtin_memcpy(&word, from, 8);
		OPAQUE(word);
		__builtin_memcpy(to, &word, 8);
	}
	while (size--) {
		uint8_t byte = *from++;

		OPAQUE(byte);
		*to++ = byte;
	}
}

void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
	copy_forwards(to, from, size);
	return to;
}

void *memmove(void *to, const void *from, size_t size)
{
	if ((uintptr_t)to - (uintptr_t)from >= size) {
		copy_forwards(to, from, size);
		return to;
	}
	while (size--) {
		uint8_t byte = ((const uint8_t *)from)[size];

		OPAQUE(byte);
		((uint8_t *)to)[size] = byte;
	}
	return to;
}

void *memset(void *to, int byte, size_t size)
{
	uint64_t word = 0x0101010101010101ULL * (uint8_t)byte;
	uint8_t *at = to;

	for (; size >= 8; size -= 8, at += 8) {
		OPAQUE(word);
		__builtin_memcpy(at, &word, 8);
	}
	while (size--) {
		OPAQUE(word);
		*at++ = (uint8_t)word;
	}
	return to;
}

int memcmp(const void *a, const void *b, size_t size)
{
	const uint8_t *left = a, *right = b;

	for (size_t i = 0; i < size; i++)
		if (left[i] != right[i])
			return left[i] - right[i];
	return 0;
}

size_t strlen(const char *text)
{
	size_t length = 0;

	while (text[length]) {
		length++;
		OPAQUE(length);
	}
	return length;
}

int strncmp(const char *a, const char *b, size_t limit)
{
	for (size_t i = 0; i < limit; i++)
		if (a[i] != b[i] || !a[i])
			return (uint8_t)a[i] - (uint8_t)b[i];
	return 0;
}

int strcmp(const char *a, const char *b)
{
	while (*a && *a == *b) {
		a++;
		b++;
	}
	return (uint8_t)*a - (uint8_t)*b;
}

char *strchr(const char *text, int byte)
{
	for (; *text != (char)byte; text++)
		if (!*text)
			return NULL;
	return (char *)text;
}

char *strrchr(const char *text, int byte)
{
	const char *last = NULL;

	do {
		if (*text == (char)byte)
			last = text;
	} while (*text++);
	return (char *)last;
}

char *strstr(const char *text, const char *part)
{
	size_t length = strlen(part);

	for (; strncmp(text, part, length) != 0; text++)
		if (!*text)
			return NULL;
	return (char *)text;
}
