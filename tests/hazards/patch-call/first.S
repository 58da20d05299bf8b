#include "../assembly.inc"

	function direct_first
	push	%rbx
	.cfi_adjust_cfa_offset 8
	.cfi_offset %rbx, -16
	call	fail@PLT
	pop	%rbx
	.cfi_adjust_cfa_offset -8
	ret
	endfunction direct_first

/* The call ends exactly where a five-byte jump would. */
	function indirect_first
	push	%r12
	.cfi_adjust_cfa_offset 8
	.cfi_offset %r12, -16
	nop
	call	*%rsi
	pop	%r12
	.cfi_adjust_cfa_offset -8
	ret
	endfunction indirect_first

	function memory_first
	sub	$8, %rsp
	.cfi_adjust_cfa_offset 8
	call	*fail@GOTPCREL(%rip)
	add	$8, %rsp
	.cfi_adjust_cfa_offset -8
	ret
	endfunction memory_first
