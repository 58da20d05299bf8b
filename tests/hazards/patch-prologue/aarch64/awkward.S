#include "../../aarch64.inc"

	.hidden	only_ret, count_to, shift_below_16, load_seed, add_1001, add_1000

/* One instruction long, and the next function follows with no padding. */
	function only_ret, 2
	ret
	endfunction only_ret

/* Its loop jumps back to the instruction after the one that signs its return address. */
	function count_to, 2
	paciasp
	.cfi_negate_ra_state
1:	add	x0, x0, 0x10, lsl 12
	lsr	x2, x0, 16
	cmp	w2, w0, uxth
	b.lt	1b
	mov	x0, x2
	autiasp
	.cfi_negate_ra_state
	ret
	endfunction count_to

/* Its loop jumps back to the first instruction, which is not a new call. */
	function shift_below_16, 2
1:	lsr	x0, x0, 1
	cmp	x0, 16
	b.hs	1b
	ret
	endfunction shift_below_16

/* Its first instruction depends on where it lies. */
	function load_seed, 2
	ldr	x0, seed
	ret
	endfunction load_seed

/* add_1000 jumps past the landing pad of add_1001, which is not a call of it. */
	function add_1001, 2
	bti	c
2:	add	x0, x0, 1001
	ret
	endfunction add_1001

	function add_1000, 2
	sub	x0, x0, 1
	b	2b
	endfunction add_1000

seed:	.quad	42
