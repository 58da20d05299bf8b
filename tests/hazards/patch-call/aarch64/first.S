#include "../../aarch64.inc"

/* A function whose first instruction is a call loses x30, so its caller passes a copy in x19. */
	.macro	calls_first name, call:vararg
	function \name
	stp	x19, x30, [sp, -16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x19, -16
	.cfi_offset x30, -8
	adr	x19, 1f
	bl	inner_\name
1:	ldp	x19, x30, [sp], 16
	.cfi_def_cfa_offset 0
	.cfi_restore x19
	.cfi_restore x30
	ret
	endfunction \name

	.protected inner_\name
	function inner_\name
	.cfi_register x30, x19
	\call
	ret	x19
	endfunction inner_\name
	.endm

	calls_first indirect_first, blr x1
	calls_first memory_first, bl fail

	function direct_first
	save_return
	bl	fail
	return
	endfunction direct_first
