/* The way from a stub to a hook's handler. It keeps every register that the handler does not change. */
#include "src/arch/x86_64/assembly.h"
#include "src/arch/x86_64/patch/stub.h"

	.text

/* From a stub: %eax is the hook, and %rcx the way back. The last pushes make a struct hooked_call, and leave
 * the stack aligned for a call of the hooked function. */
	function arch_run_hook
	.cfi_def_cfa_offset STUB_FRAME + 8
	save	%rcx, %r10, %r11
	lea	STUB_FRAME + 24(%rsp), %r10
	lea	8(%r10), %r11
	save	%rcx, %rcx, %rcx, %r11, %r10, %r11, %r9, %r8
	mov	88(%rsp), %rcx
	save	%rcx, %rdx, %rsi, %rdi
	mov	%eax, %edi
	mov	%rsp, %rsi
	call	hooks_run
	restore	%rdi, %rsi, %rdx, %rcx, %r8, %r9
	mov	%rcx, 72(%rsp)
	lea	48(%rsp), %rsp
	.cfi_adjust_cfa_offset -48
	restore	%r11, %r10, %rcx
	test	%al, %al
	jnz	1f
	notrack jmp *%rcx

1:	mov	%rdi, %rax
	lea	STUB_FRAME(%rsp), %rsp
	.cfi_def_cfa_offset 8
	ret
	end	arch_run_hook

	.section .note.GNU-stack, "", @progbits
