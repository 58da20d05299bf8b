/* The thunk pool, and one FDE that lets any unwinder pass any thunk in it. See arch_write_thunk(). */
#include "src/arch/offsets.h"
#include "src/arch/x86_64/assembly.h"

#define POOL_SIZE (THUNK_COUNT * 32)
#define PUSHED_AT 18

	.text
	function arch_thunk_landing_pad
	.cfi_def_cfa_offset 0
	.cfi_register %rip, %rdx
	push	%rdx
	.cfi_def_cfa_offset 8
	.cfi_offset %rip, -8
	mov	%rax, %rdi
	jmp	*thunk_unwind_resume(%rip)
	end	arch_thunk_landing_pad

	.bss
	.globl	arch_thunk_personality, arch_thunk_pool
	.hidden	arch_thunk_personality, arch_thunk_pool
	.balign	8
arch_thunk_personality:
	.skip	8

	.section .bss.thunks, "aw", @nobits
	.balign	4096
arch_thunk_pool:
	.skip	2 * POOL_SIZE

	.section .eh_frame, "a", @unwind
	.balign	8
.Lcie:	.long	.Lcie_end - . - 4
	.long	0
	.byte	1
	.string	"zPR"
	.byte	1, 0x78, 16		/* code alignment, data alignment -8, return column */
	.byte	6			/* size of the augmentation */
	.byte	0x9b			/* the personality routine: indirect, PC-relative, 4 bytes */
	.long	arch_thunk_personality - .
	.byte	0x1b			/* code addresses: PC-relative, 4 bytes */
	.balign	8, 0
.Lcie_end:
	.long	.Lfde_end - . - 4
	.long	. - .Lcie
	.long	arch_thunk_pool - .
	.long	POOL_SIZE
	.byte	0
	.byte	0x0f, 2f - 1f		/* DW_CFA_def_cfa_expression */
1:	.byte	0x77, 0			/* %rsp */
	.byte	0x80, 0, 0x4f, 0x1a	/* %rip & 31 */
	.byte	0x30 + PUSHED_AT, 0x2a	/* >= PUSHED_AT */
	.byte	0x33, 0x24, 0x22	/* << 3, added */
2:	.byte	0x10, 16, 2f - 1f	/* DW_CFA_expression: the return address is saved at */
1:	.byte	0x80, 0, 0x09, 0xe0, 0x1a /* %rip & -32 */
	.byte	0x0c			/* + POOL_SIZE */
	.long	POOL_SIZE
	.byte	0x22
2:	.balign	8, 0
.Lfde_end:

	.section .note.GNU-stack, "", @progbits
