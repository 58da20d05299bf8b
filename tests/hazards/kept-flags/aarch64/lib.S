#include "../../aarch64.inc"

	function add_carry
	mov	x0, 1000
	adc	x0, x0, xzr
	ret
	endfunction add_carry

	function is_below
	cmp	x0, x1
	ret
	endfunction is_below

	function idle
	ret
	endfunction idle

/* Each returns whether its first argument is below its second. */
	function flags_in
	save_return
	cmp	x0, x1
	bl	add_carry
	eor	x0, x0, 1
	and	x0, x0, 1
	return
	endfunction flags_in

	function flags_out
	save_return
	bl	is_below
	cset	x0, lo
	return
	endfunction flags_out

	function flags_across
	save_return
	cmp	x0, x1
	bl	idle
	cset	x0, lt
	return
	endfunction flags_across
