/* A library whose code is longer than the 128 MB that a branch reaches. */
#include "../../hazards/aarch64.inc"

	function near_start
	add	x0, x0, 7
	ret
	endfunction near_start

	.skip	130 << 20

	function near_end
	add	x0, x0, 7
	ret
	endfunction near_end
