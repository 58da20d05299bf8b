/* The stub of one call site.
 *
 *   check     only after a PLT entry: go to `old`'s jump unless its slot is still as it was
 *   count     save; find the thread's count, or go to `old`; count down, or go to `old`; count; restore
 *   moved     the callee's displaced instructions and a jump past them, or a jump to those in its own stub
 *   old       restore; jump to where the call went before
 *
 * To save is to step over the red zone and push %rax. */
#include "src/arch/offsets.h"
#include "src/arch/x86_64/patch/stub.h"
#include "src/base/string.h"
#include "src/patch/stub-targets.h"

/* clang-format off */
static const uint8_t check_part[] = {
	0x81, 0x3d, 0, 0, 0, 0, 0, 0, 0, 0,	/*  0: cmpl $stub, slot(%rip) */
	0x75, 0,				/* 10: jne old */
};

#define RESTORE	0x58, 0x48, 0x83, 0xec, 0x80	/* pop %rax; sub $-128, %rsp */

static const uint8_t count_part[] = {
	0x48, 0x83, 0xc4, 0x80, 0x50,		/*  0: add $-128, %rsp; push %rax */
	0x64, 0x48, 0x8b, 0x04, 0x25, 0, 0, 0, 0,	/*  5: mov %fs:redirected, %rax */
	0x48, 0x8b, 0x80, 0, 0, 0, 0,		/* 14: mov 8 * number(%rax), %rax */
	0x48, 0x85, 0xc0,			/* 21: test %rax, %rax */
	0x74, 0,				/* 24: jz old */
	0xff, 0x48, TALLY_COUNTDOWN,		/* 26: decl countdown(%rax) */
	0x78, 0,				/* 29: js old */
	0x48, 0xff, 0x40, TALLY_CALLS,		/* 31: incq calls(%rax) */
	RESTORE,
};

static const uint8_t restore_part[] = { RESTORE };
/* clang-format on */

enum {
	CALL = 0xe8,
	JUMP = 0xe9,
	SAVE_SIZE = 5,
	OLD_SIZE = sizeof restore_part + JUMP_SIZE,
};

_Static_assert(sizeof check_part + sizeof count_part + JUMP_SIZE - 1 + X86_MAX_LENGTH + JUMP_SIZE +
                               OLD_SIZE <=
                       ARCH_REDIRECT_MAX,
               "a stub must fit");

static void encode_branch(uint8_t *code, uint8_t opcode, uintptr_t at, uintptr_t target)
{
	code[0] = opcode;
	store_i32(code + 1, (int32_t)(target - at - JUMP_SIZE));
}

void arch_encode_call(uint8_t *code, uintptr_t at, uintptr_t target)
{
	encode_branch(code, CALL, at, target);
}

bool arch_write_redirect(uint8_t *code, const struct redirect *redirect, struct probe *probe)
{
	const struct probe *callee = redirect->callee;
	bool plain = (callee->flags & (PROBE_PLAIN_START | PROBE_COPIED)) == PROBE_PLAIN_START;
	size_t copied = plain ? callee->moved : 0, count = redirect->slot ? sizeof check_part : 0;
	size_t moved = count + sizeof count_part, old = moved + copied + JUMP_SIZE,
	       last = old + sizeof restore_part;

	if (redirect->slot) {
		memcpy(code, check_part, sizeof check_part);
		store_i32(code + 2, (int32_t)((uintptr_t)redirect->slot - (redirect->stub + 10)));
		store_i32(code + 6, (int32_t)*redirect->slot);
		code[count - 1] = (uint8_t)(last - count);
	}
	memcpy(code + count, count_part, sizeof count_part);
	store_i32(code + count + 10, (int32_t)(stub_targets.counters + TABLE_REDIRECTED));
	store_i32(code + count + 17, (int32_t)(redirect->number * sizeof(void *)));
	code[count + 25] = (uint8_t)(old - (count + 26));
	code[count + 30] = (uint8_t)(old - (count + 31));
	memcpy(code + moved, (const void *)redirect->resume, copied);
	encode_branch(code + moved + copied, JUMP, redirect->stub + moved + copied,
	              plain ? patch_site(callee) + copied : redirect->resume);
	memcpy(code + old, restore_part, sizeof restore_part);
	encode_branch(code + last, JUMP, redirect->stub + last, redirect->target);
	probe->skip = callee->skip;
	probe->moved = (uint16_t)copied;
	probe->moved_size = (uint16_t)(old + OLD_SIZE);
	return true;
}

/* How far the stack pointer is below the return address, LEFT bytes before the end of a restore. */
static size_t pushed_before(size_t left)
{
	return left >= sizeof restore_part ? RED_ZONE + 8 : left ? RED_ZONE : 0;
}

bool arch_leave_redirect(struct registers *registers, uintptr_t area, const struct probe *probe)
{
	size_t offset = registers->pc - area - probe->stub, old = probe->moved_size - OLD_SIZE;
	size_t moved = old - JUMP_SIZE - probe->moved, count = moved - sizeof count_part;
	uint64_t *sp = &registers->value[ARCH_DWARF_SP];

	if (offset >= moved && offset < old) {
		registers->pc = patch_site(probe) + offset - moved;
		return false;
	}
	/* What a sample at the start has waited for is the program's call, as it would have at the entry. */
	if (offset < count + SAVE_SIZE) {
		*sp += offset > count ? RED_ZONE : 0;
		registers->pc = probe->address;
		return false;
	}
	*sp += pushed_before((offset < old ? moved : old + sizeof restore_part) - offset);
	registers->pc = *(const uint64_t *)*sp;
	*sp += 8;
	return true;
}
