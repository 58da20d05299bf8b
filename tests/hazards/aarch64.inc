/* Shared by the assembly files of the aarch64 twins. */
#include "assembly.inc"

	.macro	save_return
	str	x30, [sp, -16]!
	.cfi_adjust_cfa_offset 16
	.cfi_rel_offset x30, 0
	.endm

	.macro	return
	ldr	x30, [sp], 16
	.cfi_adjust_cfa_offset -16
	.cfi_restore x30
	ret
	.endm
