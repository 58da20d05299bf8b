/* src/arch/x86_64/patch/stub.h: the layout of a stub, for the code that writes it and the assembly that it
 * calls.
 *
 *   hook    save; jmp hook path; restore      only if it has a hook
 *   detour  lea back, %rcx; jmp slow path     this and the next only if it counts
 *   count   save; find the shortcut, or jump to detour; count down; count; back: restore
 *   moved   the displaced instructions, and a jump back; or a jump to the probe's address
 *
 * To save is to step over the red zone and push %rax and %rcx. */
#ifndef SRC_ARCH_X86_64_PATCH_STUB_H
#define SRC_ARCH_X86_64_PATCH_STUB_H

#define RED_ZONE 128
#define STUB_FRAME (RED_ZONE + 16)

/* Offsets in the counting part. */
#define STUB_TAG_AT 16
#define STUB_BACK_AT 64

#ifndef __ASSEMBLER__
#include "src/arch/x86_64/patch/decode.h"
#include "src/arch/patch.h"

enum {
	JUMP_SIZE = 5,
	FAR_JUMP_SIZE = 6,
	ENDBR_SIZE = 4,
};

enum x86_probe_flag {
	/* The whole function is copied to the stub, since it loops back into its first bytes. */
	PROBE_COPIED = PROBE_FIRST_ARCH_FLAG,
	/* Its prologue is still pushing where the patch ends, so no compiled loop can start there. */
	PROBE_IN_PROLOGUE = PROBE_FIRST_ARCH_FLAG << 1,
	/* The displaced instructions work anywhere as they are. */
	PROBE_PLAIN_START = PROBE_FIRST_ARCH_FLAG << 2,
};

/* probe->flow has a bit for each instruction that starts under the patch, by its offset there, and
 * these. */
enum {
	FLOW_LEAVES_FLAGS = 1 << 5, /* it may return with the flags that it was called with */
	FLOW_LOOPS_BACK = 1 << 6,   /* the function jumps back to one of them */
	FLOW_OTHER_ENTRY = 1 << 7,  /* another symbol or FDE starts in the function */
};

static inline uintptr_t patch_site(const struct probe *probe)
{
	return probe->address + probe->skip;
}

static inline bool x86_branches(const struct x86_instruction *instruction)
{
	return instruction->flow >= X86_JUMP && instruction->flow <= X86_CALL;
}

static inline bool x86_falls_through(const struct x86_instruction *instruction)
{
	return instruction->flow != X86_JUMP && instruction->flow != X86_JUMP_INDIRECT &&
	       instruction->flow != X86_RETURN && instruction->flow != X86_STOP;
}

static inline bool x86_enters_kernel(const struct x86_instruction *instruction)
{
	return instruction->map ? instruction->map == 1 && instruction->opcode == 0x05
	                        : instruction->opcode == 0xcd;
}

static inline bool x86_is_rip_relative(const struct x86_instruction *instruction)
{
	return instruction->has_memory && instruction->base == X86_RIP;
}

static inline bool x86_is_lea(const struct x86_instruction *instruction)
{
	return !instruction->map && instruction->opcode == 0x8d;
}

/* AT is the instruction's address. */
static inline uintptr_t x86_branch_target(const struct x86_instruction *instruction, uintptr_t at)
{
	return at + instruction->length + (uintptr_t)instruction->immediate;
}

static inline uintptr_t x86_rip_target(const struct x86_instruction *instruction, uintptr_t at)
{
	return at + instruction->length + (uintptr_t)(intptr_t)instruction->displacement;
}

/* Decodes what was at AT before PROBE, which may be NULL, was patched in. Reads nothing past END. */
bool decode_original(const struct probe *probe, uintptr_t at, uintptr_t end,
                     struct x86_instruction *instruction);

/* What the straight run of code at AT does with the flags that it starts with. */
enum flags_fate {
	FLAGS_READ,
	FLAGS_REPLACED,
	FLAGS_LEFT,
};

enum flags_fate flags_fate(uintptr_t at, uintptr_t limit);

/* Whether the bytes from AT to NEEDED are whole padding instructions, or begin one that ends by LIMIT. */
bool is_padding(uintptr_t at, uintptr_t needed, uintptr_t limit);

/* Plans to displace whole instructions of LEAST bytes or more. Other code begins at LIMIT. */
enum sp_reason plan_displacement(struct probe *probe, size_t least, uintptr_t limit);

/* Writes PROBE's displaced instructions at TO, with the jump back. */
void write_moved(uint8_t *to, const struct probe *probe);

/* OFFSET is in those: gives the original's address, and how far the stack pointer is below what it is there.
 */
uintptr_t moved_origin(const struct probe *probe, size_t offset, size_t *pushed);

/* Plans to copy the whole function. False if it is not of a kind that allows that. */
bool plan_copy(struct probe *probe);

uint8_t *write_jump(uint8_t *at, uintptr_t target);

/* Takes FAR_JUMP_SIZE bytes. POINTER holds TARGET, in case that is out of reach. */
void write_jump_to_recorder(uint8_t *at, const void *target, const void *pointer);

#endif
#endif
