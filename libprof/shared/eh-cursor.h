/* libprof/shared/eh-cursor.h: reads DWARF's numbers within bounds. Private to libprof/shared/eh-*.c, and
 * inline because start-up runs it for every function of a library. */
#ifndef LIBPROF_SHARED_EH_CURSOR_H
#define LIBPROF_SHARED_EH_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* DW_EH_PE_*: a pointer's format, plus what it is relative to. */
enum eh_encoding {
	EH_PE_ABSPTR = 0x00,
	EH_PE_ULEB128 = 0x01,
	EH_PE_UDATA2 = 0x02,
	EH_PE_UDATA4 = 0x03,
	EH_PE_UDATA8 = 0x04,
	EH_PE_SLEB128 = 0x09,
	EH_PE_SDATA2 = 0x0a,
	EH_PE_SDATA4 = 0x0b,
	EH_PE_SDATA8 = 0x0c,
	EH_PE_FORMAT = 0x0f,
	EH_PE_PCREL = 0x10,
	EH_PE_DATAREL = 0x30,
	EH_PE_INDIRECT = 0x80,
	EH_PE_OMIT = 0xff,
};

/* After a failure `at` equals `end` and every read gives 0: read a whole record, then test once. */
struct eh_cursor {
	const uint8_t *at, *end;
	bool failed;
};

static inline uint64_t eh_fail(struct eh_cursor *c)
{
	c->at = c->end;
	c->failed = true;
	return 0;
}

static inline bool eh_skip(struct eh_cursor *c, uint64_t size)
{
	if (size > (size_t)(c->end - c->at))
		return eh_fail(c);
	c->at += size;
	return true;
}

/* Takes the next SIZE bytes as a cursor of their own. */
static inline struct eh_cursor eh_take(struct eh_cursor *c, uint64_t size)
{
	const uint8_t *start = c->at;

	eh_skip(c, size);
	return (struct eh_cursor){ c->failed ? c->at : start, c->at, c->failed };
}

static inline uint8_t eh_u8(struct eh_cursor *c)
{
	return eh_skip(c, 1) ? c->at[-1] : 0;
}

static inline uint16_t eh_u16(struct eh_cursor *c)
{
	uint16_t value = 0;

	if (eh_skip(c, sizeof value))
		__builtin_memcpy(&value, c->at - sizeof value, sizeof value);
	return value;
}

static inline uint32_t eh_u32(struct eh_cursor *c)
{
	uint32_t value = 0;

	if (eh_skip(c, sizeof value))
		__builtin_memcpy(&value, c->at - sizeof value, sizeof value);
	return value;
}

static inline uint64_t eh_u64(struct eh_cursor *c)
{
	uint64_t low = eh_u32(c);

	return low | (uint64_t)eh_u32(c) << 32;
}

static inline uint64_t eh_leb(struct eh_cursor *c, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = eh_u8(c);

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		if (is_signed && byte & 0x40 && shift + 7 < 64)
			value |= UINT64_MAX << (shift + 7);
		return value;
	}
	return eh_fail(c);
}

static inline uint64_t eh_uleb(struct eh_cursor *c)
{
	return eh_leb(c, false);
}

/* In two's complement, so that arithmetic on damaged data wraps. */
static inline uint64_t eh_sleb(struct eh_cursor *c)
{
	return eh_leb(c, true);
}

/* A number in ENCODING's format, as it is stored. */
static inline uint64_t eh_encoded(struct eh_cursor *c, uint8_t encoding)
{
	switch (encoding & EH_PE_FORMAT) {
	case EH_PE_SDATA4:
		return (uint64_t)(int32_t)eh_u32(c);
	case EH_PE_UDATA4:
		return eh_u32(c);
	case EH_PE_SDATA2:
		return (uint64_t)(int16_t)eh_u16(c);
	case EH_PE_UDATA2:
		return eh_u16(c);
	case EH_PE_ABSPTR:
	case EH_PE_UDATA8:
	case EH_PE_SDATA8:
		return eh_u64(c);
	case EH_PE_ULEB128:
	case EH_PE_SLEB128:
		return eh_leb(c, (encoding & EH_PE_FORMAT) == EH_PE_SLEB128);
	default:
		return eh_fail(c);
	}
}

/* A code address, which is absolute or relative to its own place. */
static inline uintptr_t eh_pointer(struct eh_cursor *c, uint8_t encoding)
{
	uintptr_t place = (uintptr_t)c->at;
	uintptr_t value = eh_encoded(c, encoding);

	if ((encoding & ~EH_PE_FORMAT) == EH_PE_PCREL)
		return place + value;
	return encoding & ~EH_PE_FORMAT ? eh_fail(c) : value;
}

#endif
