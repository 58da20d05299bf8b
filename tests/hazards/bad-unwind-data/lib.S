#include "../assembly.inc"

	function wild_frame
	mov	$0x10, %eax
	.cfi_def_cfa %rax, 8
1:	dec	%rdi
	jnz	1b
	ret
	endfunction wild_frame

	function endless_frame
	lea	1f(%rip), %rax
	.cfi_def_cfa %rsp, 0
	.cfi_register %rip, %rax
	nop
1:	dec	%rdi
	jnz	1b
	ret
	endfunction endless_frame
