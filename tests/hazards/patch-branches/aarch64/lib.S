#include "../../aarch64.inc"

/* Each returns its argument plus 7. */
	function add_7
	adr	x1, seven
	ldr	w1, [x1]
	add	x0, x0, x1
	ret
	endfunction add_7

	function short_branch
	tbz	x0, 0, 1f
	mov	x0, 8
	ret
1:	add	x0, x0, 7
	ret
	endfunction short_branch

	function near_branch
	cbnz	x0, 1f
	mov	x0, 7
	ret
1:	add	x0, x0, 7
	ret
	endfunction near_branch

	function short_jump
	b	1f
	udf	0
1:	add	x0, x0, 7
	ret
	endfunction short_jump

	function jump_over_code
	b.al	1f
	udf	0
1:	add	x0, x0, 7
	ret
	endfunction jump_over_code

	function tail_jump
	b	add_7
	endfunction tail_jump

	function counter_branch
	adrp	x1, seven
	ldr	w1, [x1, :lo12:seven]
	add	x0, x0, x1
	ret
	endfunction counter_branch

	function compare_memory
	ldrsw	x1, minus_seven
	sub	x0, x0, x1
	ret
	endfunction compare_memory

	function load_vector
	ldr	q0, seven
	addv	s0, v0.4s
	fmov	w1, s0
	add	x0, x0, x1
	ret
	endfunction load_vector

	.p2align 4
seven:	.long	7, 1, 2, -3
minus_seven:
	.long	-7
