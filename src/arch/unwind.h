/* src/arch/unwind.h: what the unwinder needs from a CPU. */
#ifndef SRC_ARCH_UNWIND_H
#define SRC_ARCH_UNWIND_H

#include "src/arch/arch.h"

void arch_registers_from_signal(struct registers *registers, const void *context);
/* Stores them in a signal's frame. SP is the stack pointer with which its handler returns. */
void arch_registers_to_signal(const struct registers *registers, uintptr_t sp);
/* Mends unwind rules that the C library is known to get wrong. */
void arch_correct_row(struct eh_row *row);
/* Leaves a frame that has no unwind data, if it is a signal's or AT_ENTRY says that it was just called. */
enum arch_unwound {
	ARCH_UNWOUND_NOTHING,
	ARCH_UNWOUND_CALL,
	ARCH_UNWOUND_SIGNAL,
};

enum arch_unwound arch_unwind_unaided(struct registers *registers, bool at_entry,
                                      bool (*read)(void *context, uint64_t address, uint64_t *word),
                                      void *context);

/* What the bytes before an address may be. Both can hold where instructions vary in length. */
struct arch_call {
	uintptr_t target; /* of a direct call, or 0 */
	bool indirect;
};

/* ARCH_CALL_MAX bytes before ADDRESS must be readable. */
struct arch_call arch_call_before(uintptr_t address);
/* The stack pointer that longjmp to BUFFER will set, or 0. */
uintptr_t arch_jump_buffer_sp(const void *buffer);

#endif
