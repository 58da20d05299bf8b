/* A system call clears the SVE predicates and all but the lowest 128 bits of each vector, and it ends
 * streaming mode. The recorder makes some between a call and its callee, where those may hold arguments or,
 * for a function of a variant procedure call standard, the caller's own values. */
#include "src/arch/aarch64/assembly.h"
#include "src/arch/aarch64/stub.h"

	.arch_extension sve

/* By their numbers, for assemblers that do not know SME. */
#define SVCR s3_3_c4_c2_2
#define SMSTART_SM .inst 0xd503437f

/* In vector lengths: the vectors, then the predicates and the first-fault register, eight to a length. */
#define PREDICATE_ROOM 3
#define FIRST_FAULT_AT 16

	.macro	predicates operation
	.irp	n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	\operation p\n, [sp, \n, mul vl]
	.endr
	.endm

	.macro	vectors operation
	.irp	n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	\operation z\n, [sp, PREDICATE_ROOM + \n, mul vl]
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
	addvl	sp, sp, -32
	vectors	str
	predicates str
	tbnz	x10, 0, .Lstreaming
	rdffr	p0.b
	str	p0, [sp, FIRST_FAULT_AT, mul vl]
	svc	0
	ldr	p0, [sp, FIRST_FAULT_AT, mul vl]
	wrffr	p0.b
	b	.Lrestore
.Lstreaming:
	mrs	x12, fpsr			/* a change of mode resets it */
	svc	0
	SMSTART_SM
	msr	fpsr, x12
.Lrestore:
	predicates ldr
	vectors	ldr
	mov	sp, x11
	.cfi_def_cfa_register sp
	ret
	end	arch_syscall
