/* The way from a stub to a hook's handler. It keeps every register that the handler does not change. */
#include "src/arch/aarch64/patch/stub-frame.h"

/* From a stub: w16 is the hook. What is pushed last is a struct hooked_call. */
	function arch_run_hook
	from_stub
	save
	add	x4, sp, SAVED + FRAME_RETURN_AT
	add	x5, sp, SAVED + STUB_FRAME
	stp	x0, x1, [sp, -48]!
	.cfi_adjust_cfa_offset 48
	stp	x2, x3, [sp, 16]
	stp	x4, x5, [sp, 32]
	mov	w0, w16
	mov	x1, sp
	bl	hooks_run
	ldp	x0, x1, [sp], 48
	.cfi_adjust_cfa_offset -48
	stp	x0, x1, [sp]
	restore
	back_to_stub
	end	arch_run_hook
