#include "../assembly.inc"

	function nothing
	ret
	endfunction nothing

	function identity
	mov	%edi, %eax
	ret
	endfunction identity

	function marked
	endbr64
	ret
	endfunction marked

	function before_traps
	xor	%eax, %eax
	ret
	endfunction before_traps
	.p2align 4, 0xcc

	function before_data
	ret
	endfunction before_data
.Ldata:	.long	1000

	function before_code
	ret
	endfunction before_code
/* No symbol or unwind entry covers this, and it starts like padding. */
.Lcode:	nop
	nop
	nop
	nop
	add	%edi, %eax
	ret

	function use_neighbours
	mov	.Ldata(%rip), %eax
	jmp	.Lcode
	endfunction use_neighbours
