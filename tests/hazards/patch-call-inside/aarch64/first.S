#include "../../aarch64.inc"

/* No call can return into a patch of one instruction. What is awkward here is a function that returns through
 * another register than x30, and one that calls through x30 itself. */
	function returns_inside
	save_return
	blr	x1
	add	x0, x0, 1
	ldr	x15, [sp], 16
	.cfi_def_cfa_offset 0
	.cfi_register x30, x15
	ret	x15
	endfunction returns_inside

	function from_stack
	stp	x30, x1, [sp, -16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x30, -16
	ldr	x30, [sp, 8]
	blr	x30
	add	x0, x0, 1
	return
	endfunction from_stack
