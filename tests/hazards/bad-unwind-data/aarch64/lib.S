#include "../../aarch64.inc"

	function wild_frame
	mov	x1, 0x10
	.cfi_def_cfa x1, 8
	.cfi_offset x30, -8
1:	subs	x0, x0, 1
	b.ne	1b
	ret
	endfunction wild_frame

	function endless_frame
	adr	x1, 2f
	.cfi_register x30, x1
1:	subs	x0, x0, 1
2:	b.ne	1b
	ret
	endfunction endless_frame
