#include "libprof/util/cursor.h"

#include <string.h>

const void *cursor_take(struct cursor *c, size_t count, size_t size)
{
	const uint8_t *start = c->at;

	/* Divide: COUNT comes from the file, so the product could wrap. */
	if (c->overrun || count > c->left / size) {
		c->overrun = true;
		return NULL;
	}
	c->at += count * size;
	c->left -= count * size;
	return start;
}

uint64_t cursor_number(struct cursor *c, size_t size)
{
	const uint8_t *bytes = cursor_take(c, 1, size);
	uint64_t number = 0;

	for (size_t i = 0; bytes && i < size; i++)
		number = number << 8 | bytes[c->big_endian ? i : size - 1 - i];
	return number;
}

const char *cursor_string(struct cursor *c)
{
	size_t length = c->left ? strnlen((const char *)c->at, c->left) : 0;
	const char *text = cursor_take(c, length + 1, 1);

	return text ? text : "";
}
