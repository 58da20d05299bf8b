#include "../assembly.inc"

/* Each goes round N times, N > 0, and returns N. */
	function by_table
	xor	%eax, %eax
1:	inc	%eax
	xor	%ecx, %ecx
	cmp	%edi, %eax
	sete	%cl
	lea	.Ltable(%rip), %rdx
	movslq	(%rdx, %rcx, 4), %rcx
	add	%rdx, %rcx
	jmp	*%rcx
2:	ret
	endfunction by_table
	.section .rodata
	.p2align 2
.Ltable:
	.long	1b - .Ltable, 2b - .Ltable
	.text

/* The table leads back to the first byte, which is not a new call. The sum starts in %esi. */
	function by_table_to_entry
1:	inc	%esi
	xor	%ecx, %ecx
	cmp	%edi, %esi
	sete	%cl
	lea	.Lentry_table(%rip), %rdx
	movslq	(%rdx, %rcx, 4), %rcx
	add	%rdx, %rcx
	jmp	*%rcx
2:	mov	%esi, %eax
	ret
	endfunction by_table_to_entry
	.section .rodata
.Lentry_table:
	.long	1b - .Lentry_table, 2b - .Lentry_table
	.text

	function by_address
	xor	%eax, %eax
1:	inc	%eax
	cmp	%edi, %eax
	je	2f
	lea	1b(%rip), %rcx
	jmp	*%rcx
2:	ret
	endfunction by_address

	function by_far_loop
	xor	%eax, %eax
1:	inc	%eax
	.fill	5000, 1, 0x90
	cmp	%edi, %eax
	jne	1b
	ret
	endfunction by_far_loop

	function by_cold_part
	xor	%eax, %eax
1:	inc	%eax
	cmp	%edi, %eax
	jne	by_cold_part.cold
	ret
	endfunction by_cold_part

	.section .text.unlikely, "ax"
by_cold_part.cold:
	.cfi_startproc
	jmp	1b
	.cfi_endproc
