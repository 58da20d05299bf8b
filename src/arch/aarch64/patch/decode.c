#include "src/arch/aarch64/patch/decode.h"

#include <stddef.h>

/* The first row that matches counts. */
static const struct pattern {
	uint32_t mask, value;
	uint8_t kind;
	uint8_t distance_bits;
} patterns[] = {
	{ 0xfc000000, 0x14000000, A64_JUMP, 26 },
	{ 0xfc000000, 0x94000000, A64_CALL, 26 },
	{ 0xff000000, 0x54000000, A64_JUMP_IF, 19 }, /* b.cond, bc.cond */
	{ 0x7e000000, 0x34000000, A64_JUMP_IF, 19 }, /* cbz, cbnz */
	{ 0x7e000000, 0x36000000, A64_JUMP_IF, 14 }, /* tbz, tbnz */
	{ 0x7e000000, 0x74000000, A64_JUMP_IF, 9 },  /* cb<cond> */
	{ 0x9f000000, 0x10000000, A64_ADDRESS, 0 },
	{ 0x9f000000, 0x90000000, A64_PAGE, 0 },
	{ 0xff000000, 0xdc000000, A64_TRAP, 0 }, /* the one undefined literal load */
	{ 0x3b000000, 0x18000000, A64_LITERAL, 19 },
	{ 0xfefff000, 0xd61f0000, A64_JUMP_INDIRECT, 0 }, /* also with authentication */
	{ 0xfefff000, 0xd63f0000, A64_CALL_INDIRECT, 0 },
	{ 0xfffff000, 0xd65f0000, A64_RETURN, 0 },
	{ 0xff000000, 0xd4000000, A64_TRAP, 0 }, /* svc, brk, hlt */
	{ 0xffff0000, 0x00000000, A64_TRAP, 0 }, /* udf */
	{ 0xffffff3f, 0xd503241f, A64_LANDING_PAD, 0 },
	{ 0xffffffbf, 0xd503233f, A64_SIGN, 0 },
	{ 0xffffffff, 0xd50320ff, A64_STRIP, 0 },
	{ 0xffffffe0, 0xdac143e0, A64_STRIP, 0 },
	{ 0xffffffff, 0xd50324ff, A64_ANCHORED, 0 }, /* pacm: the next signature depends on the PC */
	{ 0xffffdbff, 0xdac183fe, A64_ANCHORED, 0 }, /* paciasppc and its kin */
	{ 0xffc0001f, 0xf380001f, A64_ANCHORED, 0 }, /* autiasppc */
	{ 0xffc0001f, 0x5500001f, A64_ANCHORED, 0 }, /* retaasppc */
	{ 0xfffffc00, 0x0420bc00, A64_ANCHORED, 0 }, /* movprfx */
	{ 0xff3ee000, 0x04102000, A64_ANCHORED, 0 }, /* movprfx with a predicate */
	{ 0xfb200c00, 0x19000400, A64_ANCHORED, 0 }, /* the three steps of cpy and set */
};

static int64_t signed_field(uint32_t word, unsigned lowest, unsigned bits)
{
	return (int64_t)((uint64_t)word << (64 - lowest - bits)) >> (64 - bits);
}

static uintptr_t target_of(const struct pattern *pattern, uint32_t word, uintptr_t at)
{
	uintptr_t split_field = (uintptr_t)(4 * signed_field(word, 5, 19) + (word >> 29 & 3));
	unsigned bits = pattern->distance_bits;

	if (pattern->kind == A64_ADDRESS)
		return at + split_field;
	if (pattern->kind == A64_PAGE)
		return (at / A64_PAGE_SIZE + split_field) * A64_PAGE_SIZE;
	return bits ? at + (uintptr_t)(A64_SIZE * signed_field(word, bits == 26 ? 0 : 5, bits)) : 0;
}

struct a64_instruction a64_decode(uint32_t word, uintptr_t at)
{
	for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) {
		const struct pattern *pattern = &patterns[i];

		if ((word & pattern->mask) == pattern->value)
			return (struct a64_instruction){ pattern->kind, word, target_of(pattern, word, at),
				                         pattern->distance_bits };
	}
	return (struct a64_instruction){ .kind = A64_PLAIN, .word = word };
}

static bool decode_pair(uint32_t word, struct a64_access *access)
{
	enum {
		AFTER = 1,
		BEFORE = 3
	};
	unsigned width = word >> 30, mode = word >> 23 & 3;

	access->loads = word >> 22 & 1;
	access->size = width == 2 ? 8 : 4;
	access->second = word >> 10 & 31;
	access->moves_base = mode == AFTER || mode == BEFORE;
	access->displacement = mode == AFTER ? 0 : (int32_t)signed_field(word, 15, 7) * access->size;
	return width == 0 || width == 2 || (width == 1 && access->loads && mode);
}

static bool decode_single(uint32_t word, struct a64_access *access)
{
	enum {
		AFTER = 1,
		BY_REGISTER = 2,
		BEFORE = 3
	};
	unsigned width = word >> 30, operation = word >> 22 & 3, mode = word >> 10 & 3;

	access->loads = operation;
	access->size = (uint8_t)(1U << width);
	if (width + operation > 4) /* a prefetch, or undefined */
		return false;
	if (word >> 24 & 1) {
		access->displacement = (int32_t)(word >> 10 & 0xfff) * access->size;
		return true;
	}
	if (word >> 21 & 1) {
		access->indexed = true;
		return mode == BY_REGISTER && word >> 14 & 1;
	}
	access->moves_base = mode == AFTER || mode == BEFORE;
	access->displacement = mode == AFTER ? 0 : (int32_t)signed_field(word, 12, 9);
	return true;
}

bool a64_decode_access(uint32_t word, struct a64_access *access)
{
	*access = (struct a64_access){ .first = (uint8_t)a64_rd(word),
		                       .second = A64_NO_REGISTER,
		                       .base = (uint8_t)a64_rn(word) };
	if ((word & 0x3e000000) == 0x28000000)
		return decode_pair(word, access);
	return (word & 0x3e000000) == 0x38000000 && decode_single(word, access);
}

bool a64_decode_sum(uint32_t word, struct a64_sum *sum)
{
	int32_t amount = (int32_t)(word >> 10 & 0xfff) << (word >> 22 & 1 ? 12 : 0);

	*sum = (struct a64_sum){ .compares = word >> 29 & 1 && a64_rd(word) == A64_SP,
		                 .result = (uint8_t)a64_rd(word),
		                 .source = (uint8_t)a64_rn(word),
		                 .addend = word >> 30 & 1 ? -amount : amount };
	return (word & 0x1f800000) == 0x11000000;
}

unsigned a64_moved_register(uint32_t word)
{
	return (word & 0xffe0ffe0) == 0xaa0003e0 ? word >> 16 & 31 : A64_NO_REGISTER;
}
