/* The code that stubs and thunks share. It keeps every register and the red zone: gcc may hold values in
 * any register across a call to a function that it can see. The C that it calls uses no vector registers. */
#include "src/arch/offsets.h"
#include "src/arch/x86_64/patch/stub.h"
#include "src/arch/x86_64/assembly.h"

	.text

/* From a stub that has not counted its call: %rcx is its way back. */
	function arch_count
	.cfi_def_cfa_offset STUB_FRAME + 8
	save	%rcx, %rdx
	mov	STUB_TAG_AT - STUB_BACK_AT(%rcx), %edx
	mov	STUB_FRAME + 16(%rsp), %rcx
	or	ignored_caller_bits(%rip), %rcx
	lea	(%rcx, %rcx), %eax
	imul	%edx, %eax
	mov	counter_table@gottpoff(%rip), %rdx
	and	%fs:TABLE_MASK(%rdx), %eax
	add	%fs:TABLE_ENTRIES(%rdx), %rax
	mov	8(%rsp), %rdx
	mov	STUB_TAG_AT - STUB_BACK_AT(%rdx), %edx
.Lcompare:
	cmp	%rcx, (%rax)
	jne	.Lnext
	cmp	%edx, COUNTER_TAG(%rax)
	jne	.Lnext
.Lcount:
	mov	COUNTER_RECORD(%rax), %rdx
	incq	TALLY_CALLS(%rdx)
	decl	TALLY_COUNTDOWN(%rdx)
	js	.Ldue
.Lback:
	.cfi_remember_state
	restore	%rdx, %rcx
	notrack jmp *%rcx
	.cfi_restore_state
.Lnext:
	add	$COUNTER_SIZE, %rax
	cmpl	$0, COUNTER_TAG - COUNTER_SIZE(%rax)
	jne	.Lcompare

	save	%rsi, %rdi, %r8, %r9, %r10, %r11
	mov	56(%rsp), %rdi
	mov	%rcx, %rsi
	call	counters_add
	restore	%r11, %r10, %r9, %r8, %rdi, %rsi
	test	%rax, %rax
	jnz	.Lcount
	jmp	.Lback

.Ldue:
	save	%rsi, %rdi, %r8, %r9, %r10, %r11
	mov	%rax, %rdi
	lea	STUB_FRAME + 64(%rsp), %rsi
	lea	8(%rsi), %rdx
	call	timing_enter
	restore	%r11, %r10, %r9, %r8, %rdi, %rsi
	test	%rax, %rax
	jz	.Lback

	/* The thunk's call takes the place of the program's, so calls and returns stay paired. */
	mov	%rax, STUB_FRAME + 16(%rsp)
	restore	%rdx, %rcx, %rcx, %rax
	lea	RED_ZONE + 8(%rsp), %rsp
	.cfi_def_cfa_offset 0
	notrack jmp *-8(%rsp)
	end	arch_count

/* From a thunk, as if called by the program. Assembly functions may return a result in the flags. */
	function arch_leave
	lea	-RED_ZONE(%rsp), %rsp
	.cfi_adjust_cfa_offset RED_ZONE
	save	%rax
	lahf
	seto	%al
	save	%rax, %rcx, %rdx, %rsi, %rdi, %r8, %r9, %r10, %r11
	lea	RED_ZONE + 88(%rsp), %rdi
	call	timing_leave
	restore	%r11, %r10, %r9, %r8
	restore	%rdi, %rsi, %rdx, %rcx, %rax
	add	$127, %al
	sahf
	restore	%rax
	lea	RED_ZONE(%rsp), %rsp
	.cfi_adjust_cfa_offset -RED_ZONE
	ret
	end	arch_leave

	function arch_call_repeatedly
1:	call	*%rdi
	label	arch_repeated_call_return
	dec	%rsi
	jnz	1b
	ret
	end	arch_call_repeatedly

	function arch_empty_function
	ret
	end	arch_empty_function

/* Unwinders and debuggers know a signal's frame by these very bytes, as long as no FDE covers them. */
	nop
	label	arch_signal_return
	mov	$15, %rax
	syscall

	.section .note.GNU-stack, "", @progbits
