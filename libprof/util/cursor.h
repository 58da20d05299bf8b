/* libprof/util/cursor.h: reads untrusted bytes. Never allocates or prints. */
#ifndef LIBPROF_UTIL_CURSOR_H
#define LIBPROF_UTIL_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cursor {
	const uint8_t *at; /* borrowed from the caller */
	size_t left;
	bool big_endian;
	bool overrun; /* stays set: read a whole record, then test once */
};

/* Takes COUNT items of SIZE > 0 bytes, which may be unaligned. Returns NULL and sets overrun if they are not
 * all there. */
const void *cursor_take(struct cursor *c, size_t count, size_t size);

/* Takes an unsigned number of 1 to 8 bytes; 0 after an overrun. */
uint64_t cursor_number(struct cursor *c, size_t size);

/* Takes a string and its NUL; "" after an overrun. */
const char *cursor_string(struct cursor *c);

#endif
