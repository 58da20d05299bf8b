/* libprof/util/hex.h: bytes as hexadecimal text. */
#ifndef LIBPROF_UTIL_HEX_H
#define LIBPROF_UTIL_HEX_H

#include <stddef.h>
#include <stdint.h>

/* TEXT has room for 2 * SIZE + 1 characters. */
static inline void hex_encode(char *text, const uint8_t *bytes, size_t size)
{
	static const char digits[] = "0123456789abcdef";

	for (size_t i = 0; i < size; i++) {
		*text++ = digits[bytes[i] >> 4];
		*text++ = digits[bytes[i] & 15];
	}
	*text = '\0';
}

#endif
