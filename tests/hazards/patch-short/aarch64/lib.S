#include "../../aarch64.inc"

	function nothing, 2
	ret
	endfunction nothing

	function identity, 2
	ret
	endfunction identity

	function marked, 2
	bti	c
	ret
	endfunction marked

	function before_traps, 2
	mov	w0, 0
	ret
	endfunction before_traps
	udf	0

	function before_data, 2
	ret
	endfunction before_data
.Ldata:	.long	1000

	function before_code, 2
	ret
	endfunction before_code
/* No symbol or unwind entry covers this. */
.Lcode:	add	w0, w0, w1
	ret

	function use_neighbours, 2
	ldr	w1, .Ldata
	b	.Lcode
	endfunction use_neighbours
