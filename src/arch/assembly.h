/* src/arch/assembly.h: macros for the assembly files of every CPU. */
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
