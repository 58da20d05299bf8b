#include "../../aarch64.inc"

	.arch_extension sve

#define VECTORS 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
#define PREDICATES 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15

/* Loads the vectors and then the predicates from x0, calls blend, and stores them at x1. If x2 is not 0, all
 * that happens in streaming mode. Returns the length of a vector, or 0 if the mode was lost. */
	function call_with_state
	stp	x29, x30, [sp, -96]!
	.cfi_def_cfa_offset 96
	.cfi_offset x29, -96
	.cfi_offset x30, -88
	stp	x1, x2, [sp, 16]
	stp	d8, d9, [sp, 32]
	stp	d10, d11, [sp, 48]
	stp	d12, d13, [sp, 64]
	stp	d14, d15, [sp, 80]
	cbz	x2, 1f
	.inst	0xd503437f			/* smstart sm */
1:	.irp	n, VECTORS
	ldr	z\n, [x0]
	incb	x0
	.endr
	.irp	n, PREDICATES
	ldr	p\n, [x0, \n, mul vl]
	.endr
	bl	blend
	ldp	x1, x2, [sp, 16]
	.irp	n, VECTORS
	str	z\n, [x1]
	incb	x1
	.endr
	.irp	n, PREDICATES
	str	p\n, [x1, \n, mul vl]
	.endr
	cntb	x0
	cbz	x2, 1f
	mrs	x3, s3_3_c4_c2_2		/* svcr */
	tst	x3, 1
	csel	x0, x0, xzr, ne
	.inst	0xd503427f			/* smstop sm */
1:	ldp	d8, d9, [sp, 32]
	ldp	d10, d11, [sp, 48]
	ldp	d12, d13, [sp, 64]
	ldp	d14, d15, [sp, 80]
	ldp	x29, x30, [sp], 96
	.cfi_def_cfa_offset 0
	.cfi_restore x29
	.cfi_restore x30
	ret
	endfunction call_with_state
