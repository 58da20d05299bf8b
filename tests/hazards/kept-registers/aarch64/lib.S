#include "../../aarch64.inc"

/* Also x16 and x17, which only a linker's veneer may change, and x18, the platform's. */
#define SAVED 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30
#define GENERAL 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29
#define SAVED_VECTORS 8, 9, 10, 11, 12, 13, 14, 15
#define VECTORS GENERAL, 30, 31

	function idle
	nop
	ret
	endfunction idle

	.macro	fill_vector n
	movi	v\n\().16b, 1 + \n
	.endm

	.macro	check_vector n
	addv	b\n, v\n\().16b
	fmov	w0, s\n
	cmp	w0, 16 * (1 + \n) & 255
	b.ne	1f
	.endm

/* Returns 1 if all was kept. */
	function survives_call
	sub	sp, sp, 256
	.cfi_def_cfa_offset 256
	.irp	n, SAVED
	str	x\n, [sp, 8 * \n]
	.cfi_rel_offset \n, 8 * \n
	.endr
	.irp	n, SAVED_VECTORS
	str	d\n, [sp, 8 * \n]
	.endr
	.irp	n, VECTORS
	fill_vector \n
	.endr
	.irp	n, GENERAL
	mov	x\n, -100 - \n
	.endr
	bl	idle
	.irp	n, GENERAL
	cmn	x\n, 100 + \n
	b.ne	1f
	.endr
	.irp	n, VECTORS
	check_vector \n
	.endr
1:	cset	x0, eq
	.irp	n, SAVED_VECTORS
	ldr	d\n, [sp, 8 * \n]
	.endr
	.irp	n, SAVED
	ldr	x\n, [sp, 8 * \n]
	.cfi_restore \n
	.endr
	add	sp, sp, 256
	.cfi_def_cfa_offset 0
	ret
	endfunction survives_call
