/* The stubs around a system call. It spoils %rcx and %r11, and no code keeps the flags across it, so a stub
 * needs no stack: it puts the call's end in %r11 and its own way back in %rcx.
 *
 *   before       moved; lea end, %r11; lea call, %rcx; jmp recorder
 *   after        lea end, %r11; lea 1f, %rcx; jmp recorder; 1: moved; jmp back
 *   cancellable  lea function + 1, %r11; jmp recorder, which goes on to the function
 *
 * Where no whole jump fits after the call, a short one leads back to a relay: a jump to the stub, right
 * behind the patch before the call. Both probes then have in `alias` the distance from the relay to the
 * call's end. */
#include "src/arch/x86_64/patch/syscall-stub.h"

#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/patch/stub-targets.h"

enum {
	SYSCALL_SIZE = 2,
	LEA_SIZE = 7,
	DETOUR_SIZE = 2 * LEA_SIZE + FAR_JUMP_SIZE,
	POINTERS_AT = 64,
	RCX = 1,
	R11 = 11,
};

_Static_assert(POINTERS_AT + sizeof stub_targets.syscall <= ARCH_STUBS_START, "the pointers must fit");

void syscall_write_area(uint8_t *area)
{
	memcpy(area + POINTERS_AT, stub_targets.syscall, sizeof stub_targets.syscall);
}

/* Where the detour starts. Before a call it takes the place of the jump back. */
static size_t detour_offset(const struct probe *probe)
{
	return probe->syscall == SYSCALL_BEFORE ? probe->moved_size - JUMP_SIZE : 0;
}

static size_t moved_offset(const struct probe *probe)
{
	return probe->syscall == SYSCALL_BEFORE ? 0 : DETOUR_SIZE;
}

size_t syscall_stub_size(const struct probe *probe)
{
	return DETOUR_SIZE + probe->moved_size;
}

static uintptr_t called_function(const struct probe *probe)
{
	return probe->address + JUMP_SIZE + (uintptr_t)(intptr_t)load_i32(probe->original + 1);
}

static uint8_t *write_lea(uint8_t *at, unsigned to, uintptr_t address)
{
	at[0] = to < 8 ? 0x48 : 0x4c;
	at[1] = 0x8d;
	at[2] = (uint8_t)(to % 8 << 3 | 5);
	store_i32(at + 3, (int32_t)(address - (uintptr_t)at - LEA_SIZE));
	return at + LEA_SIZE;
}

void syscall_write_stub(uint8_t *area, const struct probe *probe)
{
	uint8_t *stub = area + probe->stub, *at = stub + detour_offset(probe);
	uintptr_t call = probe->address + probe->moved;

	if (probe->moved)
		write_moved(stub + moved_offset(probe), probe);
	if (probe->syscall == SYSCALL_BEFORE_CANCELLABLE)
		at = write_lea(at, R11, called_function(probe) + 1);
	else if (probe->syscall == SYSCALL_BEFORE)
		at = write_lea(write_lea(at, R11, call + SYSCALL_SIZE), RCX, call);
	else
		at = write_lea(write_lea(at, R11, probe->address), RCX, (uintptr_t)stub + DETOUR_SIZE);
	write_jump_to_recorder(at, stub_targets.syscall[probe->syscall],
	                       area + POINTERS_AT + probe->syscall * sizeof(void *));
}

void syscall_patch(uintptr_t area, const struct probe *probe)
{
	uint8_t *site = (uint8_t *)probe->address;

	if (probe->syscall == SYSCALL_AFTER && probe->alias) {
		write_jump(site - probe->alias, area + probe->stub);
		site[0] = 0xeb;
		site[1] = (uint8_t)(0 - probe->alias - SHORT_JUMP_SIZE);
		return;
	}
	write_jump(site, area + probe->stub);
	if (probe->syscall == SYSCALL_BEFORE_CANCELLABLE)
		site[0] = probe->original[0];
}

void syscall_leave_stub(struct registers *registers, uintptr_t area, const struct probe *probe)
{
	size_t offset = registers->pc - area - probe->stub, pushed = 0;

	if (probe->syscall == SYSCALL_BEFORE_CANCELLABLE)
		registers->pc = called_function(probe);
	else if (offset < moved_offset(probe) || (probe->syscall == SYSCALL_BEFORE && probe->alias))
		registers->pc = probe->address;
	else
		registers->pc = moved_origin(probe, offset - moved_offset(probe), &pushed);
	registers->value[ARCH_DWARF_SP] += pushed;
}
