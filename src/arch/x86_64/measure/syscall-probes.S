/* From the stubs around a system call to src/measure/waits/: see src/arch/x86_64/patch/syscall-stub.c.
 * To an unwinder the program has called this code, with %r11 for the return address. */
#include "src/arch/x86_64/assembly.h"
#include "src/arch/x86_64/patch/stub.h"

/* The registers that C may change, and a struct syscall_frame. */
#define SAVED 64
#define FRAME 80

	.macro	enter_with back, number, first, second, third, fourth, handler
	.cfi_def_cfa_offset 0
	.cfi_register %rip, %r11
	lea	-RED_ZONE(%rsp), %rsp
	.cfi_adjust_cfa_offset RED_ZONE
	save	%rax, %rcx, %rdx, %rsi, %rdi, %r8, %r9, %r10, \back, $0, %rbp, %rsp
	addq	$RED_ZONE + SAVED + 24, (%rsp)
	save	%r11
	.cfi_rel_offset %rip, 0
	save	\fourth, \third, \second, \first, \number
	mov	%rsp, %rdi
	call	\handler
	mov	40(%rsp), %r11
	.cfi_register %rip, %r11
	add	$FRAME, %rsp
	.cfi_adjust_cfa_offset -FRAME
	restore	%r10, %r9, %r8, %rdi, %rsi, %rdx, %rcx, %rax
	lea	RED_ZONE(%rsp), %rsp
	.cfi_adjust_cfa_offset -RED_ZONE
	.endm

	.macro	around_syscall name, handler
	function \name
	enter_with %rcx, %rax, %rdi, %rsi, %rdx, %r10, \handler
	notrack jmp *%rcx
	end	\name
	.endm

	.text

	around_syscall arch_before_syscall, waits_before_syscall
	around_syscall arch_after_syscall, waits_after_syscall
	around_syscall arch_after_unseen_syscall, waits_after_unseen_syscall

/* The function takes the number and the arguments from its second parameter on. */
	function arch_before_cancellable_syscall
	enter_with %r11, %rsi, %rdx, %rcx, %r8, %r9, waits_before_syscall
	lea	-1(%r11), %rax
	notrack jmp *%rax
	end	arch_before_cancellable_syscall

	.section .note.GNU-stack, "", @progbits
