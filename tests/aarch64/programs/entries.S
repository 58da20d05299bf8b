/* libentries.so: first instructions that must be counted exactly. Each function returns its argument plus 7. */
#include "../../hazards/aarch64.inc"

	.macro	add_and_return
	add	x0, x0, 7
	ret
	.endm

	/* Goes back to the patched instruction by three kinds of branch, until x1 has gone from 0 to 12. */
	.macro	loops
1:	add	x1, x1, 1
	cmp	x1, 3
	b.lo	1b
	tbz	x1, 3, 1b
	cmp	x1, 12
	b.eq	2f
	b	1b
2:	add	x0, x0, x1
	sub	x0, x0, 5
	.endm

	function loops_at_entry
	loops
	ret
	endfunction loops_at_entry

	function loops_after_landing_pad
	bti	c
	loops
	ret
	endfunction loops_after_landing_pad

	function loops_after_signing
	paciasp
	.cfi_negate_ra_state
	loops
	autiasp
	.cfi_negate_ra_state
	ret
	endfunction loops_after_signing

	function signs_with_other_key
	.cfi_b_key_frame
	pacibsp
	.cfi_negate_ra_state
	autibsp
	.cfi_negate_ra_state
	add_and_return
	endfunction signs_with_other_key

/* x2 points at a word to play with. */
	function exclusive_loop
1:	ldxr	x1, [x2]
	stxr	w3, x1, [x2]
	cbnz	w3, 1b
	add_and_return
	endfunction exclusive_loop

	function branches_on_flags
	b.vs	1f
	add_and_return
1:	add_and_return
	endfunction branches_on_flags

	function prefetches
	prfm	pldl1keep, seven
	add_and_return
	endfunction prefetches

	function loads_word
	ldr	w1, seven
	add	x0, x0, x1
	ret
	endfunction loads_word

	function loads_float
	ldr	s1, seven
	fmov	w1, s1
	add	x0, x0, x1
	ret
	endfunction loads_float

	function loads_double
	ldr	d1, seven
	fmov	x1, d1
	sub	x0, x0, x1, asr 32
	ret
	endfunction loads_double

/* The constant is the word of a branch back to the entry, and must stay as it is. */
	function holds_data
	ldr	w1, 1f
	and	w1, w1, 7
	add	x0, x0, x1
	add	x0, x0, 4
	ret
1:	.long	0x17fffffb
	endfunction holds_data

	.p2align 3
seven:	.long	7, -7
