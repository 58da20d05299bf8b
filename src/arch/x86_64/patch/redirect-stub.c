/* The stub of one call site.
 *
 *   check     only after a PLT entry: go to `old`'s jump unless its slot is still as it was
 *   own       go to `count` unless this is the owner; count down, or go to `count`; count
 *   moved     the callee's displaced instructions and a jump past them, or a jump to those in its own stub
 *   count     save; find the thread's count, or go to `old`; count down, or go to `old`; count; restore;
 *             jump to `moved`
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

static const uint8_t own_part[] = {
	0x64, 0x81, 0x3c, 0x25, 0, 0, 0, 0, 0, 0, 0, 0,	/*  0: cmpl $owner, %fs:number */
	0x75, 0,				/* 12: jne count */
	0x48, 0xff, 0x0d, 0, 0, 0, 0,		/* 14: decq countdown(%rip) */
	0x78, 0,				/* 21: js count */
	0x48, 0xff, 0x05, 0, 0, 0, 0,		/* 23: incq calls(%rip) */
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
	0xeb, 0,				/* 40: jmp moved */
};

static const uint8_t restore_part[] = { RESTORE };
/* clang-format on */

enum {
	CALL = 0xe8,
	JUMP = 0xe9,
	SHORT_JUMP_SIZE = 2,
	SAVE_SIZE = 5,
	OLD_SIZE = sizeof restore_part + JUMP_SIZE,
};

_Static_assert(sizeof check_part + sizeof own_part + sizeof count_part + JUMP_SIZE - 1 + X86_MAX_LENGTH +
                               JUMP_SIZE + OLD_SIZE <=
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

/* The offsets of a stub's parts. */
struct layout {
	size_t own, moved, count, old, last;
};

static struct layout layout_of(size_t own, size_t copied)
{
	size_t moved = own + sizeof own_part, count = moved + copied + JUMP_SIZE,
	       old = count + sizeof count_part;

	return (struct layout){ own, moved, count, old, old + sizeof restore_part };
}

/* END is the offset of the jump's end. */
static void aim_short_jump(uint8_t *code, size_t end, size_t target)
{
	code[end - 1] = (uint8_t)(target - end);
}

static void write_own_part(uint8_t *code, struct redirect *redirect, struct layout at)
{
	struct redirect_owner *owner = redirect->owner;
	intptr_t countdown = (intptr_t)((uintptr_t)owner->countdown - (redirect->stub + at.own + 21));
	intptr_t calls = (intptr_t)((uintptr_t)owner->calls - (redirect->stub + at.moved));

	owner->served = countdown == (int32_t)countdown && calls == (int32_t)calls;
	memcpy(code + at.own, own_part, sizeof own_part);
	store_i32(code + at.own + 4, (int32_t)(stub_targets.counters + TABLE_NUMBER));
	store_i32(code + at.own + 8, owner->served ? (int32_t)owner->number : -1);
	aim_short_jump(code, at.own + 14, at.count);
	store_i32(code + at.own + 17, (int32_t)countdown);
	aim_short_jump(code, at.own + 23, at.count);
	store_i32(code + at.own + 26, (int32_t)calls);
}

static void write_count_part(uint8_t *code, const struct redirect *redirect, struct layout at)
{
	memcpy(code + at.count, count_part, sizeof count_part);
	store_i32(code + at.count + 10, (int32_t)(stub_targets.counters + TABLE_REDIRECTED));
	store_i32(code + at.count + 17, (int32_t)(redirect->number * sizeof(void *)));
	aim_short_jump(code, at.count + 26, at.old);
	aim_short_jump(code, at.count + 31, at.old);
	aim_short_jump(code, at.old, at.moved);
}

bool arch_write_redirect(uint8_t *code, struct redirect *redirect, struct probe *probe)
{
	const struct probe *callee = redirect->callee;
	bool plain = (callee->flags & (PROBE_PLAIN_START | PROBE_COPIED)) == PROBE_PLAIN_START;
	size_t copied = plain ? callee->moved : 0;
	struct layout at = layout_of(redirect->slot ? sizeof check_part : 0, copied);

	if (redirect->slot) {
		memcpy(code, check_part, sizeof check_part);
		store_i32(code + 2, (int32_t)((uintptr_t)redirect->slot - (redirect->stub + 10)));
		store_i32(code + 6, (int32_t)*redirect->slot);
		aim_short_jump(code, at.own, at.last);
	}
	write_own_part(code, redirect, at);
	memcpy(code + at.moved, (const void *)redirect->resume, copied);
	encode_branch(code + at.moved + copied, JUMP, redirect->stub + at.moved + copied,
	              plain ? patch_site(callee) + copied : redirect->resume);
	write_count_part(code, redirect, at);
	memcpy(code + at.old, restore_part, sizeof restore_part);
	encode_branch(code + at.last, JUMP, redirect->stub + at.last, redirect->target);
	probe->skip = callee->skip;
	probe->moved = (uint16_t)copied;
	probe->moved_size = (uint16_t)(at.old + OLD_SIZE);
	return true;
}

/* How far the stack pointer is below the return address, LEFT bytes before the end of a restore. */
static size_t pushed_before(size_t left)
{
	return left >= sizeof restore_part ? RED_ZONE + 8 : left ? RED_ZONE : 0;
}

bool arch_leave_redirect(struct registers *registers, uintptr_t area, const struct probe *probe)
{
	struct layout at =
	        layout_of(probe->moved_size - OLD_SIZE - layout_of(0, probe->moved).old, probe->moved);
	size_t offset = registers->pc - area - probe->stub;
	uint64_t *sp = &registers->value[ARCH_DWARF_SP];

	if (offset >= at.moved && offset < at.count) {
		registers->pc = patch_site(probe) + offset - at.moved;
		return false;
	}
	/* What a sample at the start has waited for is the program's call, as it would have at the entry. */
	if (!offset) {
		registers->pc = probe->address;
		return false;
	}
	if (offset >= at.count + SAVE_SIZE)
		*sp += pushed_before((offset < at.old ? at.old - SHORT_JUMP_SIZE : at.last) - offset);
	else if (offset > at.count)
		*sp += RED_ZONE;
	registers->pc = *(const uint64_t *)*sp;
	*sp += 8;
	return true;
}
