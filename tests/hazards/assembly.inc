/* Shared by the cases' assembly files. */
	.macro	function name, align=4
	.p2align \align
	.globl	\name
	.type	\name, %function
\name:	.cfi_startproc
	.endm

	.macro	endfunction name
	.cfi_endproc
	.size	\name, . - \name
	.endm

	.section .note.GNU-stack, "", %progbits
	.text
