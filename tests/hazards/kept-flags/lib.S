#include "../assembly.inc"

	function add_carry
	mov	$1000, %eax
	adc	$0, %eax
	ret
	endfunction add_carry

	function is_below
	mov	%rdi, %rax
	cmp	%rsi, %rax
	ret
	endfunction is_below

	function idle
	mov	$0, %eax
	ret
	endfunction idle

/* Each returns whether its first argument is below its second. */
	function flags_in
	cmp	%rsi, %rdi
	nopl	(%rax)
	call	add_carry
	sub	$1000, %eax
	ret
	endfunction flags_in

	function flags_out
	nopl	1(%rax, %rax, 1)
	call	is_below
	setb	%al
	ret
	endfunction flags_out

	function flags_across
	cmp	%rsi, %rdi
	nopl	(%rax)
	call	idle
	setl	%al
	ret
	endfunction flags_across
