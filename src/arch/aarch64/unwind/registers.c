/* Where the kernel and the C library keep registers. */
#include "src/arch/unwind.h"

#include "src/arch/aarch64/patch/stub.h"
#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/base/sys.h"

#include <signal.h>
#include <ucontext.h>

enum {
	PLT_FRAME = 16
};

typedef bool read_function(void *context, uint64_t address, uint64_t *word);

/* The kernel saves x0 to x30, the stack pointer and the PC in the order of their DWARF numbers. */
static const size_t saved_registers_at = offsetof(ucontext_t, uc_mcontext.regs);

void arch_registers_from_signal(struct registers *registers, const void *context)
{
	memcpy(registers->value, (const char *)context + saved_registers_at, sizeof registers->value);
	registers->known = (1ULL << ARCH_DWARF_PC) - 1;
	registers->pc = registers->value[ARCH_DWARF_PC];
}

void arch_registers_to_signal(const struct registers *registers, uintptr_t sp)
{
	uint64_t *saved = (uint64_t *)(sp + sizeof(siginfo_t) + saved_registers_at);

	memcpy(saved, registers->value, sizeof registers->value);
	saved[ARCH_DWARF_PC] = registers->pc;
}

/* The loader's resolvers leave what the PLT has pushed out of their frame, so x30 seems saved above it. */
void arch_correct_row(struct eh_row *row)
{
	if (row->cfa_is_expression || row->kind[A64_LR] != EH_AT_OFFSET || row->value[A64_LR] != 8)
		return;
	row->cfa_value += PLT_FRAME;
	for (size_t i = 0; i < EH_REGISTERS; i++)
		if (row->kind[i] == EH_AT_OFFSET)
			row->value[i] -= PLT_FRAME;
}

/* 0 if it cannot be read. */
static uint32_t read_instruction(uintptr_t at, read_function *read, void *context)
{
	uint64_t pair;

	return read(context, round_down(at, 8), &pair) ? (uint32_t)(pair >> at % 8 * 8) : 0;
}

/* The code that a handler returns to has no unwind data: it is known by its two instructions. */
static bool is_signal_return(uintptr_t pc, read_function *read, void *context)
{
	const uint32_t choose_call = 0xd2801168, make_call = 0xd4000001;

	if (read_instruction(pc, read, context) == make_call)
		pc -= A64_SIZE;
	return read_instruction(pc, read, context) == choose_call &&
	       read_instruction(pc + A64_SIZE, read, context) == make_call;
}

static bool leave_signal_frame(struct registers *registers, read_function *read, void *context)
{
	uintptr_t saved = registers->value[ARCH_DWARF_SP] + sizeof(siginfo_t) + saved_registers_at;

	for (size_t i = 0; i <= ARCH_DWARF_PC; i++)
		if (!read(context, saved + 8 * i, &registers->value[i]))
			return false;
	registers->known = (1ULL << ARCH_DWARF_PC) - 1;
	registers->pc = registers->value[ARCH_DWARF_PC];
	return true;
}

/* The head of a PLT pushes x16 and x30 on its way to the resolver. Its other entries push nothing. */
static size_t pushed_by_plt(uintptr_t pc, read_function *read, void *context)
{
	const uint32_t push = 0xa9bf7bf0;

	for (uintptr_t at = pc - A64_SIZE; at >= pc - 4 * A64_SIZE; at -= A64_SIZE) {
		uint32_t word = read_instruction(at, read, context);

		if (word == push)
			return PLT_FRAME;
		if (a64_may_branch(word))
			break;
	}
	return 0;
}

enum arch_unwound arch_unwind_unaided(struct registers *registers, bool at_entry, read_function *read,
                                      void *context)
{
	if (is_signal_return(registers->pc, read, context))
		return leave_signal_frame(registers, read, context) ? ARCH_UNWOUND_SIGNAL
		                                                    : ARCH_UNWOUND_NOTHING;
	if (!at_entry || !(registers->known >> A64_LR & 1))
		return ARCH_UNWOUND_NOTHING;
	registers->value[ARCH_DWARF_SP] += pushed_by_plt(registers->pc, read, context);
	registers->pc = registers->value[A64_LR];
	return ARCH_UNWOUND_CALL;
}

/* glibc hides it with the second half of the kernel's random bytes. */
uintptr_t arch_jump_buffer_sp(const void *buffer)
{
	enum {
		SP_AT = 13
	};
	const uint8_t *random = (const uint8_t *)startup_value(AT_RANDOM);
	uintptr_t guard;

	if (!random)
		return 0;
	memcpy(&guard, random + sizeof guard, sizeof guard);
	uintptr_t sp = ((const uintptr_t *)buffer)[SP_AT] ^ guard;

	return sp % 16 || sp >> ADDRESS_BITS ? 0 : sp;
}
