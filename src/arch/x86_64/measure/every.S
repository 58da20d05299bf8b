/* SOPROF_TIMING=every: the common case of push() and close_top() in src/measure/times/timing.c, with five registers to save
 * in place of fifteen. A recursive call, a tail call, a signal handler's call and any doubt go to the C. */
#include "src/arch/offsets.h"
#include "src/base/permits.h"
#include "src/arch/x86_64/patch/stub.h"
#include "src/arch/x86_64/assembly.h"

	.macro	load_thread register
	mov	this_thread@gottpoff(%rip), \register
	mov	%fs:(\register), \register
	.endm

	.macro	read_clock
	rdtsc
	shl	$32, %rdx
	or	%rdx, %rax
	.endm

	.text

/* From arch_count: %rax is the counter and %rdx its record. */
	function arch_enter_every
	.cfi_def_cfa_offset STUB_FRAME + 24
	testb	$MAY_TIME, permits_lost(%rip)
	jnz	arch_enter_in_c
	save	%rsi, %rdi
	movl	$0, TALLY_COUNTDOWN(%rdx)
	load_thread %rsi
	mov	COUNTER_TALLY(%rax), %rcx
	mov	THREAD_TOP(%rsi), %rdi
	lea	STUB_FRAME + 40(%rsp), %rdx
	cmpq	$0, STATE_THUNK(%rcx)
	je	9f
	cmpq	$0, THREAD_BUSY(%rsi)
	jne	9f
	cmp	THREAD_LAST_FRAME(%rsi), %rdi
	je	9f
	cmp	%rdx, FRAME_SP(%rdi)
	jbe	9f
	mov	%rdx, THREAD_BUSY(%rsi)
	mov	%rdx, FRAME_SIZE + FRAME_SP(%rdi)
	mov	STATE_CALLEE(%rcx), %rdx
	cmpl	$0, ACTIVITY_DEPTH(%rdx)
	jne	8f

	movl	$1, ACTIVITY_DEPTH(%rdx)
	mov	FRAME_CALLEE(%rdi), %rax
	add	$FRAME_SIZE, %rdi
	mov	%rax, FRAME_OWNER(%rdi)
	mov	%rdx, FRAME_CALLEE(%rdi)
	mov	%rcx, FRAME_TALLY(%rdi)
	movq	$1, FRAME_WEIGHT(%rdi)		/* and not recursive */
	mov	THREAD_OVERHEAD(%rsi), %rax
	mov	%rax, FRAME_OVERHEAD(%rdi)
	read_clock
	mov	STATE_RECORD(%rcx), %rdx
	mov	%rax, FRAME_START(%rdi)
	mov	%rax, TALLY_OPEN_SINCE(%rdx)
	mov	%rax, THREAD_LAST_EVENT(%rsi)
	mov	%rdi, THREAD_TOP(%rsi)
	movq	$0, THREAD_BUSY(%rsi)
	mov	STATE_THUNK(%rcx), %rax
	.cfi_remember_state
	restore	%rdi, %rsi
	go_through_thunk

	.cfi_restore_state
8:	movq	$0, THREAD_BUSY(%rsi)
9:	restore	%rdi, %rsi
	jmp	arch_enter_in_c
	end	arch_enter_every

/* From arch_leave, which has saved the five registers. */
	function arch_leave_every
	.cfi_def_cfa_offset RED_ZONE + 56
	testb	$MAY_TIME, permits_lost(%rip)
	jnz	arch_leave_in_c
	load_thread %rsi
	mov	THREAD_TOP(%rsi), %rdi
	lea	RED_ZONE + 56(%rsp), %rdx
	test	%rdi, %rdi
	jz	arch_leave_in_c
	cmp	%rdx, FRAME_SP(%rdi)
	jne	arch_leave_in_c
	cmp	%rdx, FRAME_SP - FRAME_SIZE(%rdi)
	je	arch_leave_in_c
	movzbl	FRAME_RECURSIVE(%rdi), %eax
	or	THREAD_BUSY(%rsi), %rax
	jnz	arch_leave_in_c

	mov	%rdx, THREAD_BUSY(%rsi)
	read_clock
	mov	%rax, THREAD_LAST_EVENT(%rsi)
	mov	THREAD_OVERHEAD(%rsi), %rdx
	mov	probe_costs + COSTS_TIMED(%rip), %rcx
	add	%rdx, %rcx
	mov	%rcx, THREAD_OVERHEAD(%rsi)
	sub	FRAME_OVERHEAD(%rdi), %rdx
	add	probe_costs + COSTS_INSIDE(%rip), %rdx	/* the probes' cost */
	sub	FRAME_START(%rdi), %rax
	sub	%rdx, %rax				/* the duration */

	mov	FRAME_TALLY(%rdi), %rcx
	mov	STATE_RECORD(%rcx), %rcx
	movq	$0, TALLY_OPEN_SINCE(%rcx)
	add	%rax, TALLY_TOTAL(%rcx)
	add	%rdx, TALLY_REMOVED(%rcx)
	incq	TALLY_WEIGHT(%rcx)
	incq	TALLY_TIMED(%rcx)
	mov	FRAME_OWNER(%rdi), %rcx
	test	%rcx, %rcx
	jz	1f
	mov	ACTIVITY_RECORD(%rcx), %rcx
	add	%rax, DURATIONS_CHILDREN(%rcx)

1:	mov	FRAME_CALLEE(%rdi), %rcx
	decl	ACTIVITY_DEPTH(%rcx)
	mov	ACTIVITY_RECORD(%rcx), %rcx
	sub	$FRAME_SIZE, %rdi
	mov	%rdi, THREAD_TOP(%rsi)
	xor	%edx, %edx
	test	%rax, %rax
	cmovs	%rdx, %rax
	cmp	DURATIONS_SHORTEST(%rcx), %rax
	jb	5f
2:	cmp	DURATIONS_LONGEST(%rcx), %rax
	ja	6f
3:	or	$8, %rax
	bsr	%rax, %rax
	mov	$DURATIONS_LAST_BUCKET + 3, %edx
	cmp	%edx, %eax
	cmova	%edx, %eax
	incq	DURATIONS_BUCKETS - 24(%rcx, %rax, 8)
	movq	$0, THREAD_BUSY(%rsi)
	.cfi_remember_state
	return_to_program

	.cfi_restore_state
5:	mov	%rax, DURATIONS_SHORTEST(%rcx)
	jmp	2b
6:	mov	%rax, DURATIONS_LONGEST(%rcx)
	jmp	3b
	end	arch_leave_every

	.section .note.GNU-stack, "", @progbits
