/* The way from a stub to a hook's handler. It keeps every register that the handler does not change. */
#include "src/arch/x86_64/assembly.h"
#include "src/arch/x86_64/patch/stub.h"

	.text

/* From a stub: %eax is the hook, and %rcx the way back. The last pushes make a struct hooked_call. */
	function arch_run_hook
	.cfi_def_cfa_offset STUB_FRAME + 8
	save	%rcx, %r8, %r9, %r10, %r11
	lea	STUB_FRAME + 40(%rsp), %r10
	lea	8(%r10), %r11
	mov	40(%rsp), %rcx
	save	%r11, %r10, %rcx, %rdx, %rsi, %rdi
	mov	%eax, %edi
	mov	%rsp, %rsi
	call	hooks_run
	restore	%rdi, %rsi, %rdx, %rcx, %rcx, %rcx, %r11, %r10, %r9, %r8, %rcx
	notrack jmp *%rcx
	end	arch_run_hook

	.section .note.GNU-stack, "", @progbits
