/* src/arch/x86_64/patch/decode.h: finds the length, control flow and memory operand of a 64-bit instruction.
 * Freestanding, with no state. */
#ifndef SRC_ARCH_X86_64_PATCH_DECODE_H
#define SRC_ARCH_X86_64_PATCH_DECODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	X86_MAX_LENGTH = 15,
	X86_APX_MAP = 4, /* EVEX forms of the integer instructions */
	X86_RSP = 4,
	X86_RBP = 5,
	X86_RIP = 32,
	X86_NO_REGISTER = 255,
};

enum x86_flow {
	X86_NEXT,
	X86_JUMP,       /* for these four, `immediate` is the distance from the instruction's end */
	X86_JUMP_IF,    /* jcc: the condition is opcode & 15 */
	X86_JUMP_OTHER, /* loop, jrcxz and xbegin */
	X86_CALL,
	X86_JUMP_INDIRECT,
	X86_CALL_INDIRECT,
	X86_RETURN,
	X86_STOP, /* ud2, hlt, int3, and far transfers */
};

enum x86_prefix {
	X86_LOCK = 1 << 0,
	X86_REP = 1 << 1,
	X86_REPNE = 1 << 2,
	X86_OPERAND_SIZE = 1 << 3,
	X86_ADDRESS_SIZE = 1 << 4,
	X86_FS_OR_GS = 1 << 5,
	X86_VECTOR = 1 << 6, /* VEX, EVEX or XOP */
};

struct x86_instruction {
	uint8_t length;
	uint8_t flow;     /* enum x86_flow */
	uint8_t prefixes; /* enum x86_prefix */
	uint8_t rex;      /* the REX byte, or 0x80 with the rest of REX2's payload, or 0 */
	uint8_t map;      /* 0: one byte, 1: 0f, 2: 0f 38, 3: 0f 3a, or a vector prefix's number */
	uint8_t opcode;
	uint8_t modrm;
	uint8_t modrm_at; /* 0 if there is none */
	bool has_memory;  /* a ModRM memory operand, which the next four fields describe */
	uint8_t base, index;
	uint8_t displacement_at;
	int32_t displacement; /* as encoded: EVEX's scaling is not applied */
	int64_t immediate;    /* the first one, sign-extended */
};

/* Reads at most AVAILABLE bytes. False if the instruction is cut short, invalid or unknown. */
bool x86_decode(const uint8_t *code, size_t available, struct x86_instruction *instruction);

/* Any nop, or int3: what assemblers and linkers put between functions. */
bool x86_is_padding(const struct x86_instruction *instruction);

bool x86_is_endbr64(const struct x86_instruction *instruction);

/* Whether it depends on a status flag (CF, PF, AF, ZF, SF or OF). */
bool x86_reads_flags(const struct x86_instruction *instruction);

/* Whether it surely leaves none of the old status flags. */
bool x86_replaces_flags(const struct x86_instruction *instruction);

#endif
