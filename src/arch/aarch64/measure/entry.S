/* The code that stubs and thunks share. It keeps every register and the flags: gcc may hold values in any
 * register across a call to a function that it can see. The C that it calls uses neither x18 nor a vector
 * register. See stub.h for the frame. */
#include "src/arch/aarch64/patch/stub-frame.h"
#include "src/arch/offsets.h"

	.arch_extension lse

	/* Puts the thread's table in x14, and in w13 the hash of the return address in x17 and the tag in w16. */
	.macro	find_table
	adrp	x15, :gottprel:counter_table
	ldr	x15, [x15, :gottprel_lo12:counter_table]
	mrs	x14, tpidr_el0
	lsr	w13, w17, 2
	add	x14, x14, x15
	mul	w13, w13, w16
	.endm

	/* Adds 1 at x17. Only this thread counts there, but a signal handler could come between a load and a store. */
	.macro	increment
	features 15
	mov	x13, 1
	tbnz	w15, HAS_ATOMICS, 2f
1:	ldxr	x13, [x17]
	add	x13, x13, 1
	stxr	w15, x13, [x17]
	cbnz	w15, 1b
	b	3f
2:	stadd	x13, [x17]
3:
	.endm

/* From a stub: w16 is its tag. Returns in x16 the thunk to go through, or 0. */
	function arch_count
	from_stub
	ldr	x17, [sp, FRAME_RETURN_AT]
	adrp	x15, ignored_caller_bits
	ldr	x15, [x15, :lo12:ignored_caller_bits]
	orr	x17, x17, x15
	find_table
	ldr	w15, [x14, TABLE_SHORTCUT_MASK]	/* before the shortcuts */
	ldr	x14, [x14, TABLE_SHORTCUTS]
	and	w13, w13, w15
	add	x14, x14, x13
	ldp	x13, x14, [x14]
	eor	x13, x13, x17
	cbnz	x13, .Lsearch
	ldp	w13, w15, [x14, TALLY_COUNTDOWN]
	eor	w15, w15, w16
	cbnz	w15, .Lsearch
	sub	w13, w13, 1
	tbnz	w13, 31, .Lsearch
	str	w13, [x14, TALLY_COUNTDOWN]
	add	x17, x14, TALLY_CALLS
	increment
.Luntimed:
	mov	x16, 0
.Lback:
	back_to_stub

.Lsearch:
	find_table
	ldr	w15, [x14, TABLE_MASK]		/* before the entries */
	ldr	x14, [x14, TABLE_ENTRIES]
	and	w13, w15, w13, lsl 1
	add	x14, x14, x13
.Lcompare:
	ldr	x13, [x14]
	ldr	w15, [x14, COUNTER_TAG]
	eor	x13, x13, x17
	eor	w15, w15, w16
	orr	x13, x13, x15
	cbnz	x13, .Lnext
.Lcount:
	ldr	x16, [x14, COUNTER_RECORD]
	add	x17, x16, TALLY_CALLS
	increment
	ldr	w15, [x16, TALLY_COUNTDOWN]
	sub	w15, w15, 1
	str	w15, [x16, TALLY_COUNTDOWN]
	tbnz	w15, 31, .Ldue
	b	.Luntimed

.Lnext:
	ldr	w15, [x14, COUNTER_TAG]
	add	x14, x14, COUNTER_SIZE
	cbnz	w15, .Lcompare

	save
	mov	x0, x30
	mov	x1, x17
	bl	counters_add
	mov	x14, x0
	restore
	cbnz	x14, .Lcount
	b	.Luntimed

.Ldue:
	save
	mov	x0, x14
	add	x1, sp, SAVED + FRAME_RETURN_AT
	add	x2, sp, SAVED + STUB_FRAME
	bl	timing_enter
	mov	x16, x0
	restore
	b	.Lback
	end	arch_count

/* From a thunk, which has pushed x16 and x30. It returns to the program, so calls and returns stay paired. */
	function arch_leave
	.cfi_def_cfa_offset THUNK_FRAME
	sub	sp, sp, STUB_FRAME - THUNK_FRAME
	.cfi_def_cfa_offset STUB_FRAME
	add	x16, x30, THUNK_POOL_BYTES
	ldur	x30, [x16, -THUNK_RETURN_AT]
	stp	x13, x17, [sp]
	save
	.cfi_offset x30, SAVED_X30_AT - SAVED - STUB_FRAME
	stp	x14, x15, [sp, SAVED_X14_AT]
	add	x0, sp, SAVED + STUB_FRAME
	bl	timing_leave
	ldp	x14, x15, [sp, SAVED_X14_AT]
	restore
	.cfi_restore x30
	ldr	x16, [sp, STUB_FRAME - THUNK_FRAME]
	ldp	x13, x17, [sp], STUB_FRAME
	.cfi_def_cfa_offset 0
	ret
	end	arch_leave

	function arch_call_repeatedly
	str	x30, [sp, -16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x30, -16
1:	blr	x0
	.globl	arch_repeated_call_return
	.hidden	arch_repeated_call_return
arch_repeated_call_return:
	subs	x1, x1, 1
	b.ne	1b
	ldr	x30, [sp], 16
	.cfi_def_cfa_offset 0
	.cfi_restore x30
	ret
	end	arch_call_repeatedly

	function arch_empty_function
	ret
	end	arch_empty_function

/* Unwinders and debuggers know a signal's frame by these very instructions, as long as no FDE covers them. */
	nop
	.globl	arch_signal_return
	.hidden	arch_signal_return
arch_signal_return:
	mov	x8, 139
	svc	0
