#include "../assembly.inc"

/* Each returns 7 for 0, and its argument plus 7 otherwise. */
	function add_7
	lea	7(%rdi), %rax
	nop
	ret
	endfunction add_7

	function short_branch
	test	%edi, %edi
	jz	1f
	lea	7(%rdi), %rax
	ret
1:	mov	$7, %eax
	ret
	endfunction short_branch

	function near_branch
	test	%edi, %edi
	{disp32} jz 1f
	lea	7(%rdi), %rax
	ret
1:	mov	$7, %eax
	ret
	endfunction near_branch

	function short_jump
	mov	%edi, %eax
	jmp	1f
	nop
1:	add	$7, %eax
	ret
	endfunction short_jump

/* What follows the jump is no padding, so something may reach it. */
	function jump_over_code
	mov	%edi, %eax
	jmp	1f
	ud2
1:	add	$7, %eax
	ret
	endfunction jump_over_code

	function tail_jump
	{disp32} jmp add_7
	endfunction tail_jump

/* jrcxz has no long form. */
	function counter_branch
	mov	%edi, %ecx
	jrcxz	1f
	lea	7(%rdi), %rax
	ret
1:	mov	$7, %eax
	ret
	endfunction counter_branch

/* An immediate follows the displacement. */
	function compare_memory
	cmpl	$7, seven(%rip)
	jne	1f
	lea	7(%rdi), %rax
	ret
1:	ud2
	endfunction compare_memory

	function load_vector
	pshufd	$0, seven(%rip), %xmm0
	movd	%xmm0, %eax
	add	%edi, %eax
	ret
	endfunction load_vector

	.section .rodata
	.p2align 4
seven:	.long	7, 0, 0, 0
