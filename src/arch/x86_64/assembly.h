/* src/arch/x86_64/assembly.h: for the assembly files. */
/* clang-format off */
#ifdef __ASSEMBLER__
#include "src/arch/assembly.h"

	.macro	label name
	.globl	\name
	.hidden	\name
\name:
	.endm

	.macro	save registers:vararg
	.irp	register, \registers
	push	\register
	.cfi_adjust_cfa_offset 8
	.endr
	.endm

	.macro	restore registers:vararg
	.irp	register, \registers
	pop	\register
	.cfi_adjust_cfa_offset -8
	.endr
	.endm
#endif
