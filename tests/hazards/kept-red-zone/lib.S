#include "../assembly.inc"

#define SLOTS 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16

	function idle
	mov	$0, %eax
	ret
	endfunction idle

/* Returns 1 if all was kept. The first slot takes the return address. */
	function survives_call
	push	%rax
	.cfi_adjust_cfa_offset 8
	.irp	n, SLOTS
	movq	$-\n, -8 * \n(%rsp)
	.endr
	call	idle
	.irp	n, SLOTS
	cmpq	$-\n, -8 * \n(%rsp)
	jne	1f
	.endr
1:	sete	%al
	pop	%rdx
	.cfi_adjust_cfa_offset -8
	ret
	endfunction survives_call
