/* Writes stubs and thunks, and finds the way out of them for the unwinder. */
#include "src/arch/aarch64/patch/stub.h"

#include "src/arch/aarch64/patch/encode.h"
#include "src/base/sys.h"
#include "src/patch/thunks.h"
#include "src/patch/stub-targets.h"
#include "src/arch/aarch64/patch/syscall-stub.h"

enum {
	COUNT_PATH_AT = 0,
	HOOK_PATH_AT = 32,
	X14 = 14,
	X15 = 15,
	/* In instructions. */
	DETOUR_LENGTH = 2,
	HOOK_LENGTH = 2,
	COUNT_LENGTH = 4,
	BOUND_JUMP_LENGTH = 4,
};

_Static_assert(THUNK_POOL_BYTES == THUNK_POOL_SIZE && offsetof(struct thunk, return_address) == 0 &&
                       SHORTCUT_RECORD == 8 && TALLY_TAG == TALLY_COUNTDOWN + 4,
               "entry.S and thunk-pool.S are out of step");

extern const char arch_run_hook[];

void write_path(uint8_t *path, const void *target)
{
	uint8_t *literal = path + 4 * A64_SIZE;
	uint32_t *at =
	        put((uint32_t *)path, A64_STP | FRAME_X14_AT / 8 << 15 | X15 << 10 | A64_SP << 5 | X14);

	at = put_relative(at, A64_LDR_LITERAL | X15, 19, (uintptr_t)literal);
	put(at, A64_BR | X15 << 5);
	__builtin_memcpy(literal, &target, sizeof target);
}

void arch_write_stub_area(uint8_t *area)
{
	write_path(area + COUNT_PATH_AT, stub_targets.count);
	write_path(area + HOOK_PATH_AT, arch_run_hook);
	syscall_write_area(area);
}

/* The offsets of a stub's parts. */
struct layout {
	size_t entry, push, resume, moved;
};

static struct layout layout_of(const struct probe *probe)
{
	size_t signs = probe->flags & PROBE_SIGNED ? 1 : 0, counts = probe->flags & PROBE_COUNTED ? 1 : 0;
	size_t entry = counts * DETOUR_LENGTH, push = entry + signs;
	size_t resume = push + 1 + (probe->hook ? HOOK_LENGTH : 0) + counts * COUNT_LENGTH + 1;

	return (struct layout){ entry * A64_SIZE, push * A64_SIZE, resume * A64_SIZE,
		                (resume + 1 + signs) * A64_SIZE };
}

size_t arch_stub_size(const struct probe *probe)
{
	if (probe->syscall)
		return syscall_stub_size(probe);
	return layout_of(probe).moved +
	       (probe->flags & PROBE_BINDING ? BOUND_JUMP_LENGTH * A64_SIZE : probe->moved_size);
}

uintptr_t arch_stub_entry(uintptr_t area, const struct probe *probe)
{
	return area + probe->stub + layout_of(probe).entry;
}

uintptr_t arch_stub_resume(uintptr_t area, const struct probe *probe)
{
	return area + probe->stub + layout_of(probe).resume;
}

/* A PLT entry has just used x17, and a landing pad accepts a jump through it. Nothing orders the load of the
 * address after that of the PLT slot, so another thread may at first find it unset. */
static void write_bound_jump(uint32_t *start, const struct probe *probe)
{
	uint32_t *at = put_load_from(start, A64_IP1, &probe->address);

	at = put_relative(at, A64_CBZ | A64_IP1, 19, (uintptr_t)start);
	put(at, A64_BR | A64_IP1 << 5);
}

static void write_entry_stub(uint8_t *area, const struct probe *probe)
{
	uint32_t *detour = (uint32_t *)(area + probe->stub), *at = detour;

	if (probe->flags & PROBE_COUNTED) {
		at = put(at, A64_MOV | A64_IP0 << 16 | A64_LR);
		at = put(at, A64_BR | A64_LR << 5);
	}
	if (probe->flags & PROBE_SIGNED)
		at = put(at, A64_XPACLRI);
	at = put_push(at, STUB_FRAME);
	if (probe->hook) {
		at = put(at, A64_MOVZ | (uint32_t)probe->hook << 5 | A64_IP0);
		at = put_relative(at, A64_BL, 26, (uintptr_t)area + HOOK_PATH_AT);
	}
	if (probe->flags & PROBE_COUNTED) {
		at = put(at, A64_MOVZ | (probe->tag & 0xffff) << 5 | A64_IP0);
		at = put(at, A64_MOVK_HIGH | probe->tag >> 16 << 5 | A64_IP0);
		at = put_relative(at, A64_BL, 26, (uintptr_t)area + COUNT_PATH_AT);
		at = put_relative(at, A64_CBNZ | A64_IP0, 19, (uintptr_t)detour);
	}
	at = put_load(at, A64_LR, A64_SP, FRAME_RETURN_AT);
	at = put_pop(at, STUB_FRAME);
	if (probe->flags & PROBE_SIGNED)
		at = put(at, word_at(probe->address));
	if (probe->flags & PROBE_BINDING)
		write_bound_jump(at, probe);
	else
		write_moved(at, probe);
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
	uint32_t word;

	put_jump(&word, (uintptr_t)&word + arch_stub_entry(area, probe) - patch_site(probe));
	__builtin_memcpy(bytes, &word, sizeof word);
}

void arch_patch_entry(uintptr_t area, struct probe *probe)
{
	if (probe->syscall) {
		syscall_patch(area, probe);
		return;
	}
	uintptr_t site = patch_site(probe);

	patch_loops(probe, area + probe->stub + layout_of(probe).moved);
	put_jump((uint32_t *)site, arch_stub_entry(area, probe));
	arch_flush_code(site, site + A64_SIZE);
}

/* Wherever an unwinder may find the PC in a thunk, x30 points into it too: see thunk-pool.S. */
void arch_write_thunk(uint8_t *thunk, struct thunk *data)
{
	uint32_t *at = put_load_from((uint32_t *)thunk, A64_IP0, &data->resume);

	at = put(at, A64_BLR | A64_IP0 << 5);
	at = put(at, A64_ADR | A64_LR); /* the function may have returned through another register */
	at = put_push(at, THUNK_FRAME);
	at = put_load_from(at, A64_IP0, &data->leave);
	put(at, A64_BR | A64_IP0 << 5);
}

void arch_leave_thunk(struct registers *registers, size_t offset)
{
	if (offset < THUNK_RETURN_AT)
		registers->value[ARCH_DWARF_SP] += STUB_FRAME;
	else if (offset > THUNK_RETURN_AT + A64_SIZE)
		registers->value[ARCH_DWARF_SP] += THUNK_FRAME;
}

bool arch_leave_stub(struct registers *registers, uintptr_t area, const struct probe *probe)
{
	uint64_t *sp = &registers->value[ARCH_DWARF_SP];
	bool has_frame = true, is_in_x30 = false;

	if (probe ? probe->syscall : registers->pc - area >= SYSCALL_PATHS_AT) {
		syscall_leave_stub(registers, area, probe);
		return false;
	}
	if (probe) {
		struct layout layout = layout_of(probe);
		size_t offset = registers->pc - area - probe->stub, pushed;

		if (offset >= layout.moved && !(probe->flags & PROBE_BINDING)) {
			registers->pc = moved_origin(probe, offset - layout.moved, &pushed);
			*sp += pushed;
			return false;
		}
		has_frame = offset < layout.entry || (offset > layout.push && offset <= layout.resume);
		is_in_x30 = !has_frame || offset == layout.resume;
	}
	if (!is_in_x30)
		registers->value[A64_LR] = *(const uint64_t *)(*sp + FRAME_RETURN_AT);
	registers->pc = registers->value[A64_LR];
	*sp += has_frame ? STUB_FRAME : 0;
	return true;
}
