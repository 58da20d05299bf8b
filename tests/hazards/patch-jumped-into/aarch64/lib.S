#include "../../aarch64.inc"

/* Each goes round N times, N > 0, and returns N. A patch after a landing pad covers the second instruction. */
	function by_table
	bti	c
1:	add	w0, w0, 0x10, lsl 12
	lsr	w2, w0, 16
	cmp	w2, w0, uxth
	cset	w3, eq
	adrp	x4, .Ltable
	add	x4, x4, :lo12:.Ltable
	ldrsw	x3, [x4, x3, lsl 2]
	add	x3, x3, x4
	br	x3
2:	mov	w0, w2
	ret
	endfunction by_table
	.section .rodata
	.p2align 2
.Ltable:
	.long	1b - .Ltable, 2b - .Ltable
	.text

/* The table is of gcc's kind, and leads back to the first instruction. The sum starts in w1. */
	function by_table_to_entry
1:	add	w1, w1, 1
	cmp	w1, w0
	cset	w3, eq
	adrp	x4, .Lentry_table
	add	x4, x4, :lo12:.Lentry_table
	ldrb	w3, [x4, w3, uxtw]
	adr	x4, 2f
	add	x3, x4, w3, sxtb 2
	br	x3
2:	mov	w0, w1
	ret
	endfunction by_table_to_entry
	.section .rodata
.Lentry_table:
	.byte	(1b - 2b) / 4, 0
	.text

	.macro	go_round
1:	add	w0, w0, 0x10, lsl 12
	lsr	w2, w0, 16
	cmp	w2, w0, uxth
	.endm

	function by_address
	go_round
	b.eq	2f
	adr	x3, 1b
	br	x3
2:	mov	w0, w2
	ret
	endfunction by_address

	function by_far_loop
	go_round
	.fill	1250, 4, 0xd503201f
	b.ne	1b
	mov	w0, w2
	ret
	endfunction by_far_loop

	function by_cold_part
	go_round
	b.ne	by_cold_part.cold
	mov	w0, w2
	ret
	endfunction by_cold_part

	.section .text.unlikely, "ax"
	.p2align 2
by_cold_part.cold:
	.cfi_startproc
	b	1b
	.cfi_endproc
