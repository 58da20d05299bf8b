/* A system call clears the SVE predicates and all but the lowest 128 bits of each vector, and it ends
 * streaming mode. The recorder makes some between a call and its callee, where those may hold arguments or,
 * for a function of a variant procedure call standard, the caller's own values. */
#include "src/arch/aarch64/assembly.h"

	.arch_extension sve

/* By their numbers, for assemblers that do not know SME. */
#define SVCR s3_3_c4_c2_2
#define SMSTART_SM .inst 0xd503437f

/* In vector lengths: the predicates and the first-fault register, eight to a length. */
#define PREDICATE_ROOM 3
#define FIRST_FAULT_AT 16

	.macro	predicates operation
	.irp	n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	\operation p\n, [sp, \n, mul vl]
	.endr
	.endm

	.macro	is_set n
	cmpne	p1.b, p0/z, z\n\().b, 0
	.endm

	/* The thread may be short of stack. So this pushes only those vectors that are not zero in the
	 * lanes of p0, and notes them in x12. */
	.macro	push_vectors numbers:vararg
	.irp	n, \numbers
	is_set	\n
	b.none	1f
	addvl	sp, sp, -1
	str	z\n, [sp]
	orr	x12, x12, 1 << \n
1:
	.endr
	.endm

	.macro	pop_vectors numbers:vararg
	.irp	n, \numbers
	tbz	x12, \n, 1f
	ldr	z\n, [sp]
	addvl	sp, sp, 1
1:
	.endr
	.endm

	function arch_syscall
	mov	x8, x0
	mov	x0, x1
	mov	x1, x2
	mov	x2, x3
	mov	x3, x4
	mov	x4, x5
	mov	x5, x6
	features 9
	mov	x10, 0				/* its lowest bit: streaming mode */
	tbz	w9, HAS_SME, 1f
	mrs	x10, SVCR
	tbnz	x10, 0, .Lkeep_vectors
1:	tbnz	w9, HAS_SVE, .Lkeep_vectors
	svc	0
	ret

.Lkeep_vectors:
	mov	x11, sp
	.cfi_def_cfa_register x11
	addvl	sp, sp, -PREDICATE_ROOM
	predicates str
	ptrue	p0.b				/* the lanes that the kernel will clear */
	tbnz	x10, 0, 1f
	rdffr	p1.b
	str	p1, [sp, FIRST_FAULT_AT, mul vl]
	ptrue	p1.b, vl16
	not	p0.b, p0/z, p1.b
1:	mov	x12, 0
	push_vectors 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	push_vectors 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	mrs	x13, fpsr			/* a change of mode resets it */
	svc	0
	tbz	x10, 0, 1f
	SMSTART_SM
	msr	fpsr, x13
1:	pop_vectors 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16
	pop_vectors 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0
	tbnz	x10, 0, 1f
	ldr	p0, [sp, FIRST_FAULT_AT, mul vl]
	wrffr	p0.b
1:	predicates ldr
	mov	sp, x11
	.cfi_def_cfa_register sp
	ret
	end	arch_syscall
