/* From the stubs around a system call to src/measure/waits/: see src/arch/aarch64/patch/syscall-stub.c.
 * To an unwinder the program has called this code, with x16 for the return address. */
#include "src/arch/aarch64/patch/stub-frame.h"

/* A struct syscall_frame. */
#define FRAME 80
#define PC_AT 40

	.macro	around_syscall name, number, first, second, third, fourth, handler
	function \name
	.cfi_return_column x16
	from_stub
	save
	stp	\number, \first, [sp, -FRAME]!
	.cfi_adjust_cfa_offset FRAME
	stp	\second, \third, [sp, 16]
	stp	\fourth, x16, [sp, PC_AT - 8]
	.cfi_rel_offset x16, PC_AT
	add	x13, sp, FRAME + SAVED + STUB_FRAME
	ldr	x14, [sp, FRAME + SAVED + FRAME_RETURN_AT]
	stp	x13, x29, [sp, 48]
	stp	x14, x30, [sp, 64]
	mov	x0, sp
	bl	\handler
	ldr	x16, [sp, PC_AT]
	.cfi_same_value x16
	add	sp, sp, FRAME
	.cfi_adjust_cfa_offset -FRAME
	restore
	back_to_stub
	end	\name
	.endm

	around_syscall arch_before_syscall, x8, x0, x1, x2, x3, waits_before_syscall
	around_syscall arch_after_syscall, x0, xzr, xzr, xzr, xzr, waits_after_syscall
	/* The result takes the place of the first argument, so no stub leads here. */
	around_syscall arch_after_unseen_syscall, x0, xzr, xzr, xzr, xzr, waits_after_syscall
	/* The function takes the number and the arguments from its second parameter on. */
	around_syscall arch_before_cancellable_syscall, x1, x2, x3, x4, x5, waits_before_syscall
