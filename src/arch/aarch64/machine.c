/* What the CPU, the kernel and the C library keep where. */
#include "src/arch/aarch64/stub.h"

#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/base/sys.h"

#include <signal.h>
#include <ucontext.h>

/* The kernel's and the ABI's numbers, which older headers lack. */
enum {
	CAPABLE_OF_ATOMICS = 1 << 8,
	CAPABLE_OF_SVE = 1 << 22,
	CAPABLE2_OF_BTI = 1 << 17,
	CAPABLE2_OF_SME = 1 << 23,
	PROTECT_BRANCH_TARGETS = 0x10,
	PROPERTY_SEGMENT = 0x6474e553,
	FEATURE_BTI = 1,
	PLT_FRAME = 16,
};

#define FEATURE_PROPERTY 0xc0000000U

typedef bool read_function(void *context, uint64_t address, uint64_t *word);

uint8_t a64_features;
unsigned a64_tick_shift;

/* CTR_EL0, which the kernel may have to emulate. */
static uint64_t cache_type;

void arch_start(void)
{
	uintptr_t first = startup_value(AT_HWCAP), second = startup_value(AT_HWCAP2);
	uint64_t frequency;

	a64_features = (first & CAPABLE_OF_ATOMICS ? 1 << HAS_ATOMICS : 0) |
	               (first & CAPABLE_OF_SVE ? 1 << HAS_SVE : 0) |
	               (second & CAPABLE2_OF_SME ? 1 << HAS_SME : 0);
	__asm__ volatile("mrs %0, ctr_el0; mrs %1, cntfrq_el0" : "=r"(cache_type), "=r"(frequency));
	for (; frequency && frequency < 1000000000; frequency *= 2)
		a64_tick_shift++;
}

bool arch_ticks_are_steady(void)
{
	return true;
}

void arch_flush_code(uintptr_t start, uintptr_t end)
{
	enum {
		DATA_IS_COHERENT = 1 << 28,
		CODE_IS_COHERENT = 1 << 29,
	};
	size_t data_line = 4UL << (cache_type >> 16 & 15), code_line = 4UL << (cache_type & 15);

	if (!(cache_type & DATA_IS_COHERENT))
		for (uintptr_t at = round_down(start, data_line); at < end; at += data_line)
			__asm__ volatile("dc cvau, %0" : : "r"(at) : "memory");
	__asm__ volatile("dsb ish" : : : "memory");
	if (!(cache_type & CODE_IS_COHERENT)) {
		for (uintptr_t at = round_down(start, code_line); at < end; at += code_line)
			__asm__ volatile("ic ivau, %0" : : "r"(at) : "memory");
		__asm__ volatile("dsb ish" : : : "memory");
	}
	__asm__ volatile("isb" : : : "memory");
}

/* The segment is one note named "GNU". Each property in it is a type, a size and data, padded to 8 bytes. */
static bool asks_for_bti(const struct object *object, const Elf64_Phdr *segment)
{
	uintptr_t start = object->bias + segment->p_vaddr;
	uintptr_t end = smaller(start + segment->p_memsz, object_segment_at(object, start, PF_R).end);

	if (start % 8)
		return false;
	for (uintptr_t at = start + sizeof(Elf64_Nhdr) + 4; at + 12 <= end;
	     at += 8 + round_up(word_at(at + 4), 8))
		if (word_at(at) == FEATURE_PROPERTY)
			return word_at(at + 8) & FEATURE_BTI;
	return false;
}

int arch_code_protection(const struct object *object)
{
	for (size_t i = 0; i < object->segment_count && startup_value(AT_HWCAP2) & CAPABLE2_OF_BTI; i++)
		if (object->segments[i].p_type == PROPERTY_SEGMENT &&
		    asks_for_bti(object, &object->segments[i]))
			return PROTECT_BRANCH_TARGETS;
	return 0;
}

const char *arch_thunk_obstacle(void)
{
	uintptr_t highest = (1UL << ADDRESS_BITS) - 1;

	return arch_plain_address(highest) == highest
	               ? NULL
	               : "this kernel signs return addresses in bits that unwinders would take for a part of "
	                 "the "
	                 "address, so exceptions could not pass a timed call. It needs 48-bit addresses.";
}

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
