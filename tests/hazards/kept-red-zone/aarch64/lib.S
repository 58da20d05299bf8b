#include "../../aarch64.inc"

/* This CPU has no red zone. What a caller may rely on instead begins right at its stack pointer, since a call
 * pushes nothing, and x30 still holds the return address after the call. */
#define SLOTS 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15

	function idle
	ret
	endfunction idle

/* Returns 1 if all was kept. */
	function survives_call
	save_return
	sub	sp, sp, 128
	.cfi_adjust_cfa_offset 128
	.irp	n, SLOTS
	mov	x0, 100 + \n
	str	x0, [sp, 8 * \n]
	.endr
	bl	idle
1:	adr	x0, 1b
	cmp	x0, x30
	.irp	n, SLOTS
	ldr	x0, [sp, 8 * \n]
	sub	x0, x0, 100 + \n
	ccmp	x0, 0, 0, eq
	.endr
	cset	x0, eq
	add	sp, sp, 128
	.cfi_adjust_cfa_offset -128
	return
	endfunction survives_call
