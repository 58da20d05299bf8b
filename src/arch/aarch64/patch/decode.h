/* src/arch/aarch64/patch/decode.h: classifies an A64 instruction by how it depends on its place, and finds
 * the operands of the few others that the recorder reads. Freestanding, with no state. */
#ifndef SRC_ARCH_AARCH64_PATCH_DECODE_H
#define SRC_ARCH_AARCH64_PATCH_DECODE_H

#include <stdbool.h>
#include <stdint.h>

enum {
	A64_SIZE = 4,
	A64_PAGE_SIZE = 4096, /* of adrp, whatever the kernel's is */
	A64_IP0 = 16,
	A64_IP1 = 17,
	A64_FP = 29,
	A64_LR = 30,
	A64_SP = 31, /* or the zero register, where that is meant */
	A64_NO_REGISTER = 32,
};

enum a64_kind {
	A64_PLAIN,
	/* These have a target. */
	A64_JUMP,
	A64_JUMP_IF,
	A64_CALL,
	A64_ADDRESS, /* adr */
	A64_PAGE,    /* adrp */
	A64_LITERAL, /* a load or prefetch */
	/* These have none. */
	A64_JUMP_INDIRECT,
	A64_CALL_INDIRECT,
	A64_RETURN,
	A64_TRAP,        /* enters the kernel or a debugger */
	A64_LANDING_PAD, /* bti */
	A64_SIGN,        /* paciasp and pacibsp, which are landing pads too */
	A64_STRIP,       /* xpaclri and xpaci */
	A64_ANCHORED,    /* works only at its own address, or right before the next instruction */
};

struct a64_instruction {
	enum a64_kind kind;
	uint32_t word;
	uintptr_t target;
	unsigned distance_bits; /* of a branch: the width of that field */
};

/* A load or store of one or two general registers. */
struct a64_access {
	bool loads;
	bool indexed;    /* by a register, and `displacement` is 0 */
	bool moves_base; /* before or after the access */
	uint8_t size;    /* of each register's part */
	uint8_t first, second, base;
	int32_t displacement; /* of the first part from the base as it was */
};

/* An addition or subtraction of a constant, which includes cmp and a move to or from the stack pointer. */
struct a64_sum {
	bool compares;
	uint8_t result, source;
	int32_t addend;
};

/* AT is the instruction's address. */
struct a64_instruction a64_decode(uint32_t word, uintptr_t at);

/* Each is false for another instruction. Exclusive, atomic and vector accesses are others. */
bool a64_decode_access(uint32_t word, struct a64_access *access);
bool a64_decode_sum(uint32_t word, struct a64_sum *sum);

/* The register that a 64-bit `mov` copies, or A64_NO_REGISTER. */
unsigned a64_moved_register(uint32_t word);

/* A quick test that every direct branch passes, and few other instructions. */
static inline bool a64_may_branch(uint32_t word)
{
	return (word & 0x1c000000) == 0x14000000;
}

static inline bool a64_branches(const struct a64_instruction *instruction)
{
	return instruction->kind >= A64_JUMP && instruction->kind <= A64_CALL;
}

/* The fields that most instructions have for their result and their first source. */
static inline unsigned a64_rd(uint32_t word)
{
	return word & 31;
}

static inline unsigned a64_rn(uint32_t word)
{
	return word >> 5 & 31;
}

#endif
