#include "../assembly.inc"

	function returns_inside
	push	%rax
	.cfi_adjust_cfa_offset 8
	call	*%rsi
	pop	%rdx
	.cfi_adjust_cfa_offset -8
	add	$1, %rax
	ret
	endfunction returns_inside

	function from_stack
	push	%rsi
	.cfi_adjust_cfa_offset 8
	nop
	call	*(%rsp)
	pop	%rdx
	.cfi_adjust_cfa_offset -8
	add	$1, %rax
	ret
	endfunction from_stack
