/* Writes stubs and thunks, and finds the way out of them for the unwinder. */
#include "src/arch/x86_64/patch/stub.h"

#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/setup/settings.h"
#include "src/patch/thunks.h"
#include "src/patch/stub-targets.h"
#include "src/arch/x86_64/patch/syscall-stub.h"

/* clang-format off */
#define SAVE	0x48, 0x83, 0xc4, 0x80,		/* add $-128, %rsp */ \
		0x50, 0x51			/* push %rax; push %rcx */
#define RESTORE	0x59, 0x58,			/* pop %rcx; pop %rax */ \
		0x48, 0x83, 0xec, 0x80		/* sub $-128, %rsp */
#define WORD	0, 0, 0, 0

static const uint8_t hook_part[] = {
	SAVE,
	0xb8, WORD,				/*  6: mov $hook, %eax */
	0x48, 0x8d, 0x0d, 5, 0, 0, 0,		/* 11: lea 23, %rcx */
	0xe9, WORD,				/* 18: jmp hook path */
	RESTORE,
};

static const uint8_t count_part[] = {
	0x48, 0x8d, 0x0d, STUB_BACK_AT + 5, 0, 0, 0,	/* detour: lea back, %rcx */
	0xe9, WORD,				/*     jmp slow path */
	SAVE,
	0x48, 0x8b, 0x8c, 0x24, STUB_FRAME, 0, 0, 0,	/*  6: mov return address, %rcx */
	0x69, 0xc1, WORD,			/* 14: imul $tag, %ecx, %eax */
	0x64, 0x23, 0x04, 0x25, WORD,		/* 20: and %fs:shortcut_mask, %eax */
	0x64, 0x48, 0x03, 0x04, 0x25, WORD,	/* 28: add %fs:shortcuts, %rax */
	0x48, 0x39, 0x08,			/* 37: cmp %rcx, (%rax) */
	0x75, 0x100 - 54,			/* 40: jne detour */
	0x48, 0x8b, 0x40, SHORTCUT_RECORD,	/* 42: mov record(%rax), %rax */
	0x81, 0x78, TALLY_TAG, WORD,		/* 46: cmpl $tag, tag(%rax) */
	0x75, 0x100 - 67,			/* 53: jne detour */
	0xff, 0x48, TALLY_COUNTDOWN,		/* 55: decl countdown(%rax) */
	0x78, 0x100 - 72,			/* 58: js detour */
	0x48, 0xff, 0x40, TALLY_CALLS,		/* 60: incq calls(%rax) */
	RESTORE,				/* 64: back */
};
/* clang-format on */

enum {
	DETOUR_SIZE = 12,
	SAVE_SIZE = 6,
	RESTORE_SIZE = 6,
	INDIRECT_SIZE = 6,
	SLOW_PATH_AT = 0,
	HOOK_PATH_AT = 16,
	FENCE_SIZE = 3,
	THUNK_PUSHED_AT = 18,
	CALL_RIP = 0x15, /* ModRM bytes after 0xff */
	JUMP_RIP = 0x25,
	PUSH_RIP = 0x35,
};

extern const char arch_run_hook[];

uint8_t *write_jump(uint8_t *at, uintptr_t target)
{
	at[0] = 0xe9;
	store_i32(at + 1, (int32_t)(target - (uintptr_t)at - JUMP_SIZE));
	return at + JUMP_SIZE;
}

static void write_indirect(uint8_t *at, uint8_t operation, const void *pointer)
{
	at[0] = 0xff;
	at[1] = operation;
	store_i32(at + 2, (int32_t)((uintptr_t)pointer - (uintptr_t)at - INDIRECT_SIZE));
}

void write_jump_to_recorder(uint8_t *at, const void *target, const void *pointer)
{
	if (larger((uintptr_t)at, (uintptr_t)target) - smaller((uintptr_t)at, (uintptr_t)target) <
	    ARCH_JUMP_REACH)
		write_jump(at, (uintptr_t)target);
	else
		write_indirect(at, JUMP_RIP, pointer);
}

static void write_far_jump(uint8_t *at, const void *target)
{
	write_jump_to_recorder(at, target, at + 8);
	__builtin_memcpy(at + 8, &target, sizeof target);
}

void arch_write_stub_area(uint8_t *area)
{
	write_far_jump(area + SLOW_PATH_AT, stub_targets.count);
	write_far_jump(area + HOOK_PATH_AT, arch_run_hook);
	syscall_write_area(area);
}

/* The offsets of a stub's parts. The hook's part ends in a short jump over the detour. */
struct layout {
	size_t detour, count, moved;
};

static struct layout layout_of(const struct probe *probe)
{
	size_t detour = probe->hook ? sizeof hook_part + 2 : 0;

	if (!(probe->flags & PROBE_COUNTED))
		return (struct layout){ sizeof hook_part, sizeof hook_part, sizeof hook_part };
	return (struct layout){ detour, detour + DETOUR_SIZE, detour + sizeof count_part };
}

size_t arch_stub_size(const struct probe *probe)
{
	if (probe->syscall)
		return syscall_stub_size(probe);
	return round_up(layout_of(probe).moved +
	                        (probe->flags & PROBE_BINDING ? INDIRECT_SIZE : probe->moved_size),
	                16);
}

uintptr_t arch_stub_entry(uintptr_t area, const struct probe *probe)
{
	return area + probe->stub + (probe->hook ? 0 : DETOUR_SIZE);
}

uintptr_t arch_stub_resume(uintptr_t area, const struct probe *probe)
{
	return area + probe->stub + layout_of(probe).moved;
}

/* Where all calls are timed, none has a shortcut. */
static void skip_shortcut(uint8_t *count)
{
	count[SAVE_SIZE] = 0xeb;
	count[SAVE_SIZE + 1] = (uint8_t) - (DETOUR_SIZE + SAVE_SIZE + 2);
}

static void ignore_caller(uint8_t *count)
{
	static const uint8_t load_any_caller[] = { 0x48, 0xc7, 0xc1, 0xff, 0xff, 0xff, 0xff, 0x90 };

	__builtin_memcpy(count + SAVE_SIZE, load_any_caller, sizeof load_any_caller);
}

static void write_entry_stub(uint8_t *area, const struct probe *probe)
{
	struct layout layout = layout_of(probe);
	uint8_t *stub = area + probe->stub, *count = stub + layout.count;

	if (probe->hook) {
		__builtin_memcpy(stub, hook_part, sizeof hook_part);
		store_i32(stub + 7, probe->hook);
		write_jump(stub + 18, (uintptr_t)area + HOOK_PATH_AT);
		stub[sizeof hook_part] = 0xeb;
		stub[sizeof hook_part + 1] = DETOUR_SIZE;
	}
	if (probe->flags & PROBE_COUNTED) {
		__builtin_memcpy(stub + layout.detour, count_part, sizeof count_part);
		write_jump(count - JUMP_SIZE, (uintptr_t)area + SLOW_PATH_AT);
		store_i32(count + STUB_TAG_AT, (int32_t)probe->tag);
		store_i32(count + 24, (int32_t)(stub_targets.counters + TABLE_SHORTCUT_MASK));
		store_i32(count + 33, (int32_t)(stub_targets.counters + TABLE_SHORTCUTS));
		store_i32(count + 49, (int32_t)probe->tag);
		if (settings.timing == SP_TIMING_EVERY)
			skip_shortcut(count);
		if (settings.callers == SP_CALLERS_SAMPLED)
			ignore_caller(count);
	}
	if (probe->flags & PROBE_BINDING)
		write_indirect(stub + layout.moved, JUMP_RIP, &probe->address);
	else
		write_moved(stub + layout.moved, probe);
}

void arch_write_stub(uint8_t *area, const struct probe *probe)
{
	if (probe->syscall)
		syscall_write_stub(area, probe);
	else
		write_entry_stub(area, probe);
}

void arch_entry_patch(uint8_t *bytes, uintptr_t area, const struct probe *probe)
{
	write_jump(bytes, (uintptr_t)bytes + arch_stub_entry(area, probe) - patch_site(probe));
}

void arch_patch_entry(uintptr_t area, struct probe *probe)
{
	if (probe->syscall) {
		syscall_patch(area, probe);
		return;
	}
	write_jump((uint8_t *)patch_site(probe), arch_stub_entry(area, probe));
}

int arch_code_protection(const struct object *object __attribute__((unused)))
{
	return 0;
}

const char *arch_why_no_thunks(void)
{
	return NULL;
}

/* A displaced instruction may refer to any part of its object. */
bool arch_stub_reaches(const struct probe_set *set __attribute__((unused)),
                       const struct probe *probe __attribute__((unused)))
{
	return false;
}

/* Without the fences the CPU would overlap the callee with the recorder's own work, and time it too short. */
void arch_write_thunk(uint8_t *thunk, struct thunk *data)
{
	static const uint8_t fence[FENCE_SIZE] = { 0x0f, 0xae, 0xe8 }, nop[FENCE_SIZE] = { 0x0f, 0x1f, 0x00 };
	const uint8_t *separator = settings.timing == SP_TIMING_AUTO ? fence : nop;

	__builtin_memcpy(thunk, separator, FENCE_SIZE);
	write_indirect(thunk + FENCE_SIZE, CALL_RIP, &data->resume);
	__builtin_memcpy(thunk + ARCH_THUNK_RETURN, separator, FENCE_SIZE);
	write_indirect(thunk + ARCH_THUNK_RETURN + FENCE_SIZE, PUSH_RIP, &data->return_address);
	write_jump_to_recorder(thunk + THUNK_PUSHED_AT, stub_targets.leave, &data->leave);
}

void arch_leave_thunk(struct registers *registers, size_t offset)
{
	if (offset >= THUNK_PUSHED_AT)
		registers->value[ARCH_DWARF_SP] += 8;
}

/* How far the stack pointer is below the return address, OFFSET bytes into a part of SIZE. */
static size_t pushed_in_part(size_t offset, size_t size)
{
	static const uint8_t saving[SAVE_SIZE] = { 0, 0, 0, 0, RED_ZONE, RED_ZONE + 8 };

	if (offset < SAVE_SIZE)
		return saving[offset];
	if (offset >= size)
		return 0;
	return offset <= size - RESTORE_SIZE       ? STUB_FRAME
	       : offset == size - RESTORE_SIZE + 1 ? RED_ZONE + 8
	                                           : RED_ZONE;
}

bool arch_leave_stub(struct registers *registers, uintptr_t area, const struct probe *probe)
{
	uint64_t *sp = &registers->value[ARCH_DWARF_SP];
	size_t pushed = STUB_FRAME;

	if (probe && probe->syscall) {
		syscall_leave_stub(registers, area, probe);
		return false;
	}
	if (probe) {
		struct layout layout = layout_of(probe);
		size_t offset = registers->pc - area - probe->stub;

		if (offset >= layout.moved && !(probe->flags & PROBE_BINDING)) {
			registers->pc = moved_origin(probe, offset - layout.moved, &pushed);
			*sp += pushed;
			return false;
		}
		/* What a sample here has waited for is the program's call, as it would have at the entry. */
		if (offset - layout.count < SAVE_SIZE && probe->flags & PROBE_COUNTED && probe->address) {
			registers->pc = probe->address;
			*sp += pushed_in_part(offset - layout.count, SAVE_SIZE);
			return false;
		}
		if (offset < layout.detour)
			pushed = pushed_in_part(offset, sizeof hook_part);
		else if (offset >= layout.count)
			pushed = pushed_in_part(offset - layout.count, sizeof count_part - DETOUR_SIZE);
	}
	registers->pc = *(const uint64_t *)(*sp + pushed);
	*sp += pushed + 8;
	return true;
}
