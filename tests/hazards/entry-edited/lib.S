	.text
	.globl	answer
	.type	answer, %function
	.p2align 4
answer:	.cfi_startproc
#ifdef __x86_64__
	mov	$1, %eax
#else
	mov	w0, 1
#endif
	ret
	.cfi_endproc
	.size	answer, . - answer

	.section .note.GNU-stack, "", %progbits
