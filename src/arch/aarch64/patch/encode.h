/* src/arch/aarch64/patch/encode.h: writes instructions. Each function takes the place to write at, which is
 * also where the code will run, and returns the place after it. The caller sees to it that targets are in
 * reach.
 */
#ifndef SRC_ARCH_AARCH64_PATCH_ENCODE_H
#define SRC_ARCH_AARCH64_PATCH_ENCODE_H

#include "src/arch/aarch64/patch/decode.h"

/* Without their operands. */
#define A64_ADD 0x91000000U
#define A64_ADR 0x10000000U
#define A64_ADRP 0x90000000U
#define A64_B 0x14000000U
#define A64_BL 0x94000000U
#define A64_BLR 0xd63f0000U
#define A64_BR 0xd61f0000U
#define A64_CBNZ 0xb5000000U
#define A64_CBZ 0xb4000000U
#define A64_LDR 0xf9400000U
#define A64_LDR_AFTER 0xf8400400U
#define A64_LDR_LITERAL 0x58000000U
#define A64_MOV 0xaa0003e0U
#define A64_MOVK_HIGH 0x72a00000U
#define A64_MOVZ 0x52800000U
#define A64_NOP 0xd503201fU
#define A64_STP 0xa9000000U
#define A64_STP_BEFORE 0xa9800000U
#define A64_XPACLRI 0xd50320ffU

static inline uint32_t *put(uint32_t *at, uint32_t word)
{
	*at = word;
	return at + 1;
}

/* WORD is a branch or a literal load whose distance has BITS bits. */
static inline uint32_t *put_relative(uint32_t *at, uint32_t word, unsigned bits, uintptr_t target)
{
	unsigned lowest = bits == 26 ? 0 : 5;
	uint32_t mask = ((1U << bits) - 1) << lowest;

	return put(at, (word & ~mask) | ((uint32_t)((target - (uintptr_t)at) / A64_SIZE) << lowest & mask));
}

static inline uint32_t *put_jump(uint32_t *at, uintptr_t target)
{
	return put_relative(at, A64_B, 26, target);
}

static inline uint32_t *put_page(uint32_t *at, unsigned to, uintptr_t address)
{
	uint32_t pages = (uint32_t)(address / A64_PAGE_SIZE - (uintptr_t)at / A64_PAGE_SIZE);

	return put(at, A64_ADRP | (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5 | to);
}

/* Two instructions. */
static inline uint32_t *put_address(uint32_t *at, unsigned to, uintptr_t address)
{
	return put(put_page(at, to, address), A64_ADD | address % A64_PAGE_SIZE << 10 | to << 5 | to);
}

static inline uint32_t *put_load(uint32_t *at, unsigned to, unsigned base, unsigned offset)
{
	return put(at, A64_LDR | offset / 8 << 10 | base << 5 | to);
}

/* Two instructions. */
static inline uint32_t *put_load_from(uint32_t *at, unsigned to, const uintptr_t *word)
{
	return put_load(put_page(at, to, (uintptr_t)word), to, to, (uintptr_t)word % A64_PAGE_SIZE);
}

/* Lowers the stack pointer by SIZE, and stores x16 and x30 there. */
static inline uint32_t *put_push(uint32_t *at, unsigned size)
{
	return put(at, A64_STP_BEFORE | (-(size / 8) & 0x7f) << 15 | A64_LR << 10 | A64_SP << 5 | A64_IP0);
}

/* Undoes that, but leaves x30 as it is. */
static inline uint32_t *put_pop(uint32_t *at, unsigned size)
{
	return put(at, A64_LDR_AFTER | size << 12 | A64_SP << 5 | A64_IP0);
}

#endif
