#include "src/arch/x86_64/patch/scan.h"

#include "src/base/sys.h"

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("sse2"))), apply_to = function)
#else
#pragma GCC target("sse2")
#endif

#include <emmintrin.h>

enum {
	VECTOR = 16,
	BLOCK = 64,
};

static inline __m128i load_within(uintptr_t at, struct address_range segment)
{
	uint8_t bytes[VECTOR];

	if (LIKELY(at >= segment.start && at + VECTOR <= segment.end))
		return _mm_loadu_si128((const __m128i *)at);
	for (size_t i = 0; i < VECTOR; i++)
		bytes[i] = range_holds(segment, at + i) ? ((const volatile uint8_t *)at)[i] : 0;
	return _mm_loadu_si128((const __m128i *)bytes);
}

static inline __m128i equals(__m128i bytes, uint8_t mask, uint8_t value)
{
	return _mm_cmpeq_epi8(_mm_and_si128(bytes, _mm_set1_epi8((char)mask)), _mm_set1_epi8((char)value));
}

static inline uint64_t bits_of(__m128i matches)
{
	return (unsigned)_mm_movemask_epi8(matches);
}

static inline uint64_t first_bits(uint64_t bits, size_t count)
{
	return count < 64 ? bits & ((1ULL << count) - 1) : bits;
}

static inline uint64_t far_opcodes(__m128i before, __m128i bytes)
{
	return bits_of(_mm_or_si128(equals(bytes, 0xfe, 0xe8),
	                            _mm_and_si128(equals(before, 0xff, 0x0f), equals(bytes, 0xf0, 0x80))));
}

static inline uint64_t far_opcodes_in_block(uintptr_t at, struct address_range segment)
{
	const struct address_range everywhere = { 0, UINTPTR_MAX };
	uint64_t bits = 0;

	if (LIKELY(at > segment.start && at + BLOCK <= segment.end)) {
#pragma GCC unroll 4
		for (size_t i = 0; i < BLOCK; i += VECTOR)
			bits |= far_opcodes(load_within(at + i - 1, everywhere),
			                    load_within(at + i, everywhere))
			        << i;
		return bits;
	}
	for (size_t i = 0; i < BLOCK; i += VECTOR)
		bits |= far_opcodes(load_within(at + i - 1, segment), load_within(at + i, segment)) << i;
	return bits;
}

void scan_far_branches(struct scan *scan)
{
	uintptr_t start = scan->code.start,
	          end = smaller(scan->code.end, scan->segment.end - sizeof(int32_t));
	size_t count = 0;

	for (uintptr_t at = start; at < end; at += BLOCK) {
		uint64_t bits = first_bits(far_opcodes_in_block(at, scan->segment), end - at);

		__builtin_prefetch((const void *)(at + SCAN_MAX));
		/* Four at a time, needed or not: a loop over each bit would be mispredicted in every block.
		 */
		do {
#pragma GCC unroll 4
			for (int i = 0; i < 4; i++) {
				scan->found[count] =
				        (uint16_t)(at - start + (unsigned)__builtin_ctzll(bits | 1ULL << 63));
				count += bits != 0;
				bits &= bits - 1;
			}
		} while (bits);
	}
	scan->count = count;
}

void scan_short_jumps(struct scan *scan, struct address_range targets)
{
	uintptr_t start = scan->code.start, end = smaller(scan->code.end, scan->segment.end - 1);
	__m128i last = _mm_set1_epi8((char)(targets.end - targets.start - 1));
	__m128i ends = _mm_add_epi8(_mm_setr_epi8(2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17),
	                            _mm_set1_epi8((char)(start - targets.start)));

	scan->count = 0;
	for (uintptr_t at = start; at < end; at += VECTOR) {
		__m128i bytes = load_within(at, scan->segment),
		        offsets = _mm_add_epi8(load_within(at + 1, scan->segment), ends);
		__m128i jumps =
		        _mm_or_si128(_mm_or_si128(equals(bytes, 0xf0, 0x70), equals(bytes, 0xfc, 0xe0)),
		                     equals(bytes, 0xff, 0xeb));
		__m128i land = _mm_cmpeq_epi8(_mm_min_epu8(offsets, last), offsets);

		for (uint64_t bits = first_bits(bits_of(_mm_and_si128(jumps, land)), end - at); bits;
		     bits &= bits - 1)
			scan->found[scan->count++] = (uint16_t)(at - start + (unsigned)__builtin_ctzll(bits));
		ends = _mm_add_epi8(ends, _mm_set1_epi8(VECTOR));
	}
}

bool scan_for_switch(struct address_range code, struct address_range segment, bool position_independent)
{
	uint64_t jumps = 0, loads = !position_independent;

	for (uintptr_t at = code.start; at < code.end && !(jumps && loads); at += VECTOR) {
		__m128i bytes = load_within(at, segment), modrm = load_within(at + 1, segment);
		/* Not through the GOT; and ff 66 is a negative distance before a nop unless an offset
		 * follows. */
		__m128i nop = _mm_andnot_si128(equals(load_within(at + 2, segment), 0x87, 0),
		                               equals(modrm, 0xff, 0x66));
		__m128i jump = _mm_andnot_si128(_mm_or_si128(equals(modrm, 0xff, 0x25), nop),
		                                equals(modrm, 0x38, 0x20));

		jumps |= first_bits(bits_of(_mm_and_si128(equals(bytes, 0xff, 0xff), jump)), code.end - at);
		loads |= first_bits(
		        bits_of(_mm_and_si128(equals(bytes, 0xff, 0x8d), equals(modrm, 0xc7, 0x05))),
		        code.end - at);
	}
	return jumps && loads;
}

static inline __m128i syscall_opcodes(uintptr_t at)
{
	return _mm_and_si128(equals(_mm_loadu_si128((const __m128i *)at), 0xff, 0x0f),
	                     equals(_mm_loadu_si128((const __m128i *)(at + 1)), 0xff, 0x05));
}

uintptr_t scan_for_syscall(struct address_range code)
{
	uintptr_t at = code.start;

	for (; at + BLOCK < code.end; at += BLOCK) {
		__m128i found = _mm_setzero_si128();

		__builtin_prefetch((const void *)(at + SCAN_MAX));
#pragma GCC unroll 4
		for (size_t i = 0; i < BLOCK; i += VECTOR)
			found = _mm_or_si128(found, syscall_opcodes(at + i));
		if (UNLIKELY(bits_of(found)))
			break;
	}
	for (; at + VECTOR < code.end; at += VECTOR)
		if (bits_of(syscall_opcodes(at)))
			return at + (unsigned)__builtin_ctzll(bits_of(syscall_opcodes(at)));
	for (; at + 1 < code.end; at++)
		if (((const uint8_t *)at)[0] == 0x0f && ((const uint8_t *)at)[1] == 0x05)
			return at;
	return code.end;
}

#ifdef __clang__
#pragma clang attribute pop
#endif
