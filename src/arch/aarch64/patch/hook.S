/* The way from a stub to a hook's handler. It keeps every register that the handler does not change. */
#include "src/arch/aarch64/patch/stub-frame.h"

/* From a stub: w16 is the hook. What is pushed last is a struct hooked_call. */
	function arch_run_hook
	from_stub
	save
	add	x6, sp, 48
	add	x7, sp, SAVED + FRAME_RETURN_AT
	add	x8, sp, SAVED + STUB_FRAME
	stp	x0, x1, [sp, -96]!
	.cfi_adjust_cfa_offset 96
	stp	x2, x3, [sp, 16]
	stp	x4, x5, [sp, 32]
	stp	x6, x7, [sp, 48]
	stp	x8, x30, [sp, 64]
	mov	w0, w16
	mov	x1, sp
	bl	hooks_run
	and	w16, w0, 1
	ldp	x4, x5, [sp, 32]
	ldp	x2, x3, [sp, 16]
	ldp	x0, x1, [sp], 96
	.cfi_adjust_cfa_offset -96
	stp	x0, x1, [sp]
	stp	x2, x3, [sp, 16]
	stp	x4, x5, [sp, 32]
	restore
	cbnz	w16, 1f
	back_to_stub

1:	ldr	x30, [sp, FRAME_RETURN_AT]
	add	sp, sp, STUB_FRAME
	.cfi_def_cfa_offset 0
	.cfi_restore x30
	ret
	end	arch_run_hook
