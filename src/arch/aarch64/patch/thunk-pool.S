/* The thunk pool, and one FDE that lets any unwinder pass any thunk in it. See arch_write_thunk().
 * Unwinders offer an expression no PC on this CPU, so it goes by x30, which a callee may have signed. */
#include "src/arch/aarch64/assembly.h"
#include "src/arch/aarch64/patch/stub.h"
#include "src/arch/offsets.h"

	function arch_thunk_landing_pad
	.cfi_register x30, x1
	mov	x30, x1
	.cfi_restore x30
	adrp	x16, thunk_unwind_resume
	ldr	x16, [x16, :lo12:thunk_unwind_resume]
	br	x16
	end	arch_thunk_landing_pad

	.bss
	.globl	arch_thunk_personality, arch_thunk_pool
	.hidden	arch_thunk_personality, arch_thunk_pool
	.balign	8
arch_thunk_personality:
	.skip	8

	.section .bss.thunks, "aw", %nobits
	.balign	65536			/* the largest page */
arch_thunk_pool:
	.skip	2 * THUNK_POOL_BYTES

	.section .eh_frame, "a", %progbits
	.balign	8
.Lcie:	.long	.Lcie_end - . - 4
	.long	0
	.byte	1
	.string	"zPR"
	.byte	4, 0x78, 30		/* code alignment, data alignment -8, return column */
	.byte	6			/* size of the augmentation */
	.byte	0x9b			/* the personality routine: indirect, PC-relative, 4 bytes */
	.long	arch_thunk_personality - .
	.byte	0x1b			/* code addresses: PC-relative, 4 bytes */
	.balign	8, 0
.Lcie_end:
	.long	.Lfde_end - . - 4
	.long	. - .Lcie
	.long	arch_thunk_pool - .
	.long	THUNK_POOL_BYTES
	.byte	0
	.byte	0x0f, 2f - 1f		/* DW_CFA_def_cfa_expression */
1:	.byte	0x8f, 0			/* sp */
	.byte	0x8e, 0, 0x4f, 0x1a	/* x30 & 31 */
	.byte	0x30, 0x29		/* == 0: the call is yet to be made */
	.byte	0x08, STUB_FRAME, 0x1e, 0x22 /* times the stub's frame, added */
	.byte	0x8f, 0, 0x38, 0x1a	/* sp & 8: the thunk has pushed */
	.byte	0x30 + THUNK_FRAME / 8, 0x1e, 0x22 /* times an eighth of that, added */
2:	.byte	0x10, 30, 2f - 1f	/* DW_CFA_expression: the return address is saved at */
1:	.byte	0x8e, 0, 0x0e		/* x30 & the start of a thunk */
	.quad	(1 << ADDRESS_BITS) - 32
	.byte	0x1a
	.byte	0x0c			/* + the pool's size */
	.long	THUNK_POOL_BYTES
	.byte	0x22
2:	.balign	8, 0
.Lfde_end:
