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

/* Leaves arch_count for the thunk in %rax. Its call takes the place of the program's, so calls and
 * returns stay paired. */
	.macro	go_through_thunk
	mov	%rax, STUB_FRAME + 16(%rsp)
	restore	%rdx, %rcx, %rcx, %rax
	lea	RED_ZONE + 8(%rsp), %rsp
	.cfi_def_cfa_offset 0
	notrack jmp *-8(%rsp)
	.endm

/* Undoes the start of arch_leave. */
	.macro	return_to_program
	restore	%rdi, %rsi, %rdx, %rcx, %rax
	add	$127, %al
	sahf
	restore	%rax
	lea	RED_ZONE(%rsp), %rsp
	.cfi_adjust_cfa_offset -RED_ZONE
	ret
	.endm
#endif
