/* src/arch/aarch64/patch/stub.h: the layout of a stub, for the code that writes it and the assembly that it
 * calls.
 *
 *   detour  mov x30, x16; br x30                      to the thunk, which calls `resume`
 *   entry   xpaclri                                   only if the function has signed x30 by now
 *           push a frame with x16 and x30
 *           mov w16, hook; bl hook path               only if it has a hook
 *           mov w16, tag; bl count path; cbnz detour  only if it counts
 *           load x30 from the frame
 *   resume  pop x16 and the frame
 *           paciasp                                   if it was signed
 *   moved   the displaced instruction and a jump back; or a jump to the probe's address
 *   loops   for each conditional branch back to the patch, a copy that leads to `moved`
 *
 * A patch is one `b`. It goes after a landing pad, which must stay first. No register or flag changes, not
 * even x16 and x17: assembly may keep values there across a call that no linker can come between. */
#ifndef SRC_ARCH_AARCH64_PATCH_STUB_H
#define SRC_ARCH_AARCH64_PATCH_STUB_H

/* The frame holds x16 and x30, then x14 and x15, then x13 and x17. */
#define STUB_FRAME 48
#define FRAME_RETURN_AT 8
#define FRAME_X14_AT 16
#define FRAME_X13_AT 32

/* What a thunk pushes once its function has returned. It is no multiple of 16, so that the pool's unwind data
 * can tell it from the stack pointer alone. */
#define THUNK_FRAME 24
#define THUNK_RETURN_AT 12
#define THUNK_POOL_BYTES (THUNK_COUNT * 32)
/* That unwind data takes the bits of x30 above these for a signature. */
#define ADDRESS_BITS 48

#ifndef __ASSEMBLER__
#include "src/arch/aarch64/patch/decode.h"
#include "src/arch/patch.h"

enum a64_probe_flag {
	/* The instruction before the patch signs the return address. */
	PROBE_SIGNED = PROBE_FIRST_ARCH_FLAG,
	/* The function begins by making its frame, so no loop can start there. */
	PROBE_IN_PROLOGUE = PROBE_FIRST_ARCH_FLAG << 1,
	/* Another symbol or FDE starts in the function. */
	PROBE_OVERLAPS = PROBE_FIRST_ARCH_FLAG << 2,
};

/* probe->flow is the number of branches that loop back to the patch. */
enum {
	LOOPS_MAX = 255
};

/* In the start of an area. */
enum {
	PATH_SIZE = 32,
	SYSCALL_PATHS_AT = 2 * PATH_SIZE,
};

static inline uintptr_t patch_site(const struct probe *probe)
{
	return probe->address + probe->skip;
}

static inline uint32_t word_at(uintptr_t at)
{
	return *(const uint32_t *)at;
}

/* Decodes what was at AT before the entry of PROBE, which may be NULL, was patched. */
struct a64_instruction decode_original(const struct probe *probe, uintptr_t at);

/* Makes room in the stub for one more branch from PROBE's function to its patch. False if there is none. */
bool plan_loop(struct probe *probe, const struct a64_instruction *branch);

/* Writes PATH_SIZE bytes that save x14 and x15 and go to TARGET, which may lie beyond a branch's reach. */
void write_path(uint8_t *path, const void *target);

/* Writes the last two parts of PROBE's stub at MOVED. */
void write_moved(uint32_t *moved, const struct probe *probe);

/* Points the function's loops at those parts, so that they do not count as calls. */
void patch_loops(const struct probe *probe, uintptr_t moved);

/* OFFSET is in those parts: gives an address in the function that has the same frame, and how far the stack
 * pointer is below what it is there. */
uintptr_t moved_origin(const struct probe *probe, size_t offset, size_t *pushed);

#endif
#endif
