/* Where the kernel and the C library keep registers. */
#include "src/arch/unwind.h"

#include <ucontext.h>

static const uint8_t by_dwarf_number[] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
	                                   REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
	                                   REG_R12, REG_R13, REG_R14, REG_R15 };

void arch_registers_from_signal(struct registers *registers, const void *context)
{
	const greg_t *saved = ((const ucontext_t *)context)->uc_mcontext.gregs;

	for (size_t i = 0; i < sizeof by_dwarf_number; i++)
		registers->value[i] = (uint64_t)saved[by_dwarf_number[i]];
	registers->known = (1U << sizeof by_dwarf_number) - 1;
	registers->pc = (uintptr_t)saved[REG_RIP];
}

void arch_registers_to_signal(const struct registers *registers, uintptr_t sp)
{
	greg_t *saved = ((ucontext_t *)sp)->uc_mcontext.gregs;

	for (size_t i = 0; i < sizeof by_dwarf_number; i++)
		saved[by_dwarf_number[i]] = (greg_t)registers->value[i];
	saved[REG_RIP] = (greg_t)registers->pc;
}

void arch_correct_row(struct eh_row *row __attribute__((unused)))
{
}

enum arch_unwound arch_unwind_unaided(struct registers *registers, bool at_entry,
                                      bool (*read)(void *context, uint64_t address, uint64_t *word),
                                      void *context)
{
	uint64_t return_address;

	if (!at_entry || !read(context, registers->value[ARCH_DWARF_SP], &return_address))
		return ARCH_UNWOUND_NOTHING;
	registers->pc = return_address;
	registers->value[ARCH_DWARF_SP] += 8;
	return ARCH_UNWOUND_CALL;
}

uintptr_t arch_jump_buffer_sp(const void *buffer)
{
	enum {
		SP_AT = 6,
		ROTATION = 17
	};
	uintptr_t mangled = ((const uintptr_t *)buffer)[SP_AT], guard;

	__asm__("mov %%fs:0x30, %0" : "=r"(guard));
	return (mangled >> ROTATION | mangled << (64 - ROTATION)) ^ guard;
}
