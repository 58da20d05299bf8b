/* src/arch/aarch64/assembly.h: macros for the assembly files. */
/* clang-format off */
	.macro	function name
	.globl	\name
	.hidden	\name
	.type	\name, %function
	.p2align 4
\name:	.cfi_startproc
	.endm

	.macro	end name
	.cfi_endproc
	.size	\name, . - \name
	.endm

	/* Loads a64_features into w<NUMBER>. */
	.macro	features number
	adrp	x\number, a64_features
	ldrb	w\number, [x\number, :lo12:a64_features]
	.endm

	.section .note.GNU-stack, "", %progbits
	.text
