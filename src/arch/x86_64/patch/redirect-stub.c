/* The stub of one call site. It is reached by a real call, so nothing lies below the stack pointer.
 *
 *   push %rax
 *   check     only after a PLT entry: go to `old` unless its slot is still as it was
 *   count     find the thread's count, or go to `old`; count down, or go to `old`; count; pop %rax
 *   moved     the callee's displaced instructions and a jump past them, or a jump to those in its own stub
 *   old       pop %rax; jump to where the call went before */
#include "src/arch/offsets.h"
#include "src/arch/x86_64/patch/stub.h"
#include "src/base/string.h"
#include "src/patch/stub-targets.h"

/* clang-format off */
static const uint8_t check_part[] = {
	0x81, 0x3d, 0, 0, 0, 0, 0, 0, 0, 0,	/*  0: cmpl $stub, slot(%rip) */
	0x75, 0,				/* 10: jne old */
};

static const uint8_t count_part[] = {
	0x64, 0x48, 0x8b, 0x04, 0x25, 0, 0, 0, 0,	/*  0: mov %fs:redirected, %rax */
	0x48, 0x8b, 0x80, 0, 0, 0, 0,		/*  9: mov 8 * number(%rax), %rax */
	0x48, 0x85, 0xc0,			/* 16: test %rax, %rax */
	0x74, 0,				/* 19: jz old */
	0xff, 0x48, TALLY_COUNTDOWN,		/* 21: decl countdown(%rax) */
	0x78, 0,				/* 24: js old */
	0x48, 0xff, 0x40, TALLY_CALLS,		/* 26: incq calls(%rax) */
	0x58,					/* 30: pop %rax */
};
/* clang-format on */

enum {
	PUSH_RAX = 0x50,
	POP_RAX = 0x58,
	CALL = 0xe8,
	JUMP = 0xe9,
	OLD_SIZE = 1 + JUMP_SIZE,
};

_Static_assert(1 + sizeof check_part + sizeof count_part + JUMP_SIZE - 1 + X86_MAX_LENGTH + JUMP_SIZE +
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
	size_t copied = plain ? callee->moved : 0, count = 1 + (redirect->slot ? sizeof check_part : 0);
	size_t moved = count + sizeof count_part, old = moved + copied + JUMP_SIZE;

	code[0] = PUSH_RAX;
	if (redirect->slot) {
		memcpy(code + 1, check_part, sizeof check_part);
		store_i32(code + 1 + 2, (int32_t)((uintptr_t)redirect->slot - (redirect->stub + 1 + 10)));
		store_i32(code + 1 + 6, (int32_t)*redirect->slot);
		code[count - 1] = (uint8_t)(old - count);
	}
	memcpy(code + count, count_part, sizeof count_part);
	store_i32(code + count + 5, (int32_t)(stub_targets.counters + TABLE_REDIRECTED));
	store_i32(code + count + 12, (int32_t)(redirect->number * sizeof(void *)));
	code[count + 20] = (uint8_t)(old - (count + 21));
	code[count + 25] = (uint8_t)(old - (count + 26));
	memcpy(code + moved, (const void *)redirect->resume, copied);
	encode_branch(code + moved + copied, JUMP, redirect->stub + moved + copied,
	              plain ? patch_site(callee) + copied : redirect->resume);
	code[old] = POP_RAX;
	encode_branch(code + old + 1, JUMP, redirect->stub + old + 1, redirect->target);
	probe->skip = callee->skip;
	probe->moved = (uint16_t)copied;
	probe->moved_size = (uint16_t)(old + OLD_SIZE);
	return true;
}

bool arch_leave_redirect(struct registers *registers, uintptr_t area, const struct probe *probe)
{
	size_t offset = registers->pc - area - probe->stub, old = probe->moved_size - OLD_SIZE;
	size_t moved = old - JUMP_SIZE - probe->moved;
	uint64_t *sp = &registers->value[ARCH_DWARF_SP];

	if (offset >= moved && offset < old) {
		registers->pc = patch_site(probe) + offset - moved;
		return false;
	}
	/* What a sample at the start has waited for is the program's call, as it would have at the entry. */
	if (!offset || offset > old) {
		registers->pc = probe->address;
		return false;
	}
	registers->pc = *(const uint64_t *)(*sp + 8);
	*sp += 16;
	return true;
}
