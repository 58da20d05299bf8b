/* src/arch/aarch64/patch/stub-frame.h: macros for assembly that stubs and thunks lead to. */
/* clang-format off */
#include "src/arch/aarch64/assembly.h"
#include "src/arch/aarch64/patch/stub.h"

/* What C may change, beyond the registers in the stub's frame. */
#define SAVED 144
#define SAVED_FLAGS_AT 104
#define SAVED_X14_AT 112
#define SAVED_X30_AT 128

	.macro	save
	stp	x0, x1, [sp, -SAVED]!
	.cfi_adjust_cfa_offset SAVED
	stp	x2, x3, [sp, 16]
	stp	x4, x5, [sp, 32]
	stp	x6, x7, [sp, 48]
	stp	x8, x9, [sp, 64]
	stp	x10, x11, [sp, 80]
	mrs	x11, nzcv
	stp	x12, x11, [sp, SAVED_FLAGS_AT - 8]
	str	x30, [sp, SAVED_X30_AT]
	.endm

	.macro	restore
	ldr	x30, [sp, SAVED_X30_AT]
	ldp	x12, x11, [sp, SAVED_FLAGS_AT - 8]
	msr	nzcv, x11
	ldp	x10, x11, [sp, 80]
	ldp	x8, x9, [sp, 64]
	ldp	x6, x7, [sp, 48]
	ldp	x4, x5, [sp, 32]
	ldp	x2, x3, [sp, 16]
	ldp	x0, x1, [sp], SAVED
	.cfi_adjust_cfa_offset -SAVED
	.endm

	/* To an unwinder, the program has called this code itself. */
	.macro	from_stub
	.cfi_def_cfa_offset STUB_FRAME
	.cfi_offset x30, FRAME_RETURN_AT - STUB_FRAME
	stp	x13, x17, [sp, FRAME_X13_AT]
	.endm

	.macro	back_to_stub
	ldp	x14, x15, [sp, FRAME_X14_AT]
	ldp	x13, x17, [sp, FRAME_X13_AT]
	ret
	.endm
