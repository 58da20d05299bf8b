#include "../assembly.inc"

#define GENERAL rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
#define VECTORS 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15

	function idle
	nopl	0(%rax, %rax, 1)
	nop
	ret
	endfunction idle

/* Returns 1 if all was kept. */
	function survives_call
	.irp	r, rbx, rbp, r12, r13, r14, r15, rax
	push	%\r
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset %\r, 0
	.endr
	.irp	n, VECTORS
	mov	$500 + \n, %eax
	movq	%rax, %xmm\n
	.endr
	.set	.Lvalue, -100
	.irp	r, GENERAL
	mov	$.Lvalue, %\r
	.set	.Lvalue, .Lvalue - 1
	.endr
	call	idle
	.set	.Lvalue, -100
	.irp	r, GENERAL
	cmp	$.Lvalue, %\r
	jne	1f
	.set	.Lvalue, .Lvalue - 1
	.endr
	.irp	n, VECTORS
	movq	%xmm\n, %rax
	cmp	$500 + \n, %rax
	jne	1f
	.endr
1:	sete	%al
	.irp	r, rdx, r15, r14, r13, r12, rbp, rbx
	pop	%\r
	.cfi_adjust_cfa_offset -8
	.endr
	ret
	endfunction survives_call
