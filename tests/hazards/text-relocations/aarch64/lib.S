#include "../../aarch64.inc"

/* No instruction takes a relocation at load time on this CPU, but the constant that the first one loads does. */
	function load_answer
	ldr	x0, 1f
	ldr	x0, [x0]
	ret
	.p2align 3
1:	.quad	answer
	endfunction load_answer

	.data
	.p2align 3
answer:	.quad	42
