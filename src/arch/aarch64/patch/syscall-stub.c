/* The stubs around a system call. Each has this detour, which changes no register or flag:
 *
 *   push a frame with x16 and x30; put the call's end in x16; bl path; load x30; pop x16 and the frame
 *
 * It follows the displaced instruction before the call, precedes the one after it, or leads into the
 * cancellable function, whose second instruction then stands for the call's end. */
#include "src/arch/aarch64/patch/syscall-stub.h"

#include "src/arch/aarch64/patch/encode.h"
#include "src/patch/stub-targets.h"

enum {
	DETOUR_SIZE = 6 * A64_SIZE
};

_Static_assert(SYSCALL_PATHS_AT + (SYSCALL_PROBES - 1) * PATH_SIZE <= ARCH_STUBS_START, "the paths must fit");

static size_t path_offset(enum syscall_probe kind)
{
	return SYSCALL_PATHS_AT + (kind - 1) * PATH_SIZE;
}

void syscall_write_area(uint8_t *area)
{
	for (enum syscall_probe kind = SYSCALL_BEFORE; kind < SYSCALL_PROBES; kind++)
		write_path(area + path_offset(kind), stub_targets.syscall[kind]);
}

/* Before a call the detour takes the place of the jump back. */
static size_t detour_offset(const struct probe *probe)
{
	return probe->syscall == SYSCALL_BEFORE ? probe->moved_size - A64_SIZE : 0;
}

size_t syscall_stub_size(const struct probe *probe)
{
	return DETOUR_SIZE + (probe->moved ? probe->moved_size : A64_SIZE);
}

/* Where the program is during the detour. */
static uintptr_t place_of(const struct probe *probe)
{
	if (probe->syscall == SYSCALL_BEFORE_CANCELLABLE)
		return decode_original(probe, probe->address).target;
	return probe->address + (probe->syscall == SYSCALL_BEFORE ? A64_SIZE : 0);
}

void syscall_write_stub(uint8_t *area, const struct probe *probe)
{
	uint32_t *stub = (uint32_t *)(area + probe->stub), *at = stub + detour_offset(probe) / A64_SIZE;
	bool after = probe->syscall == SYSCALL_AFTER;

	if (probe->syscall == SYSCALL_BEFORE)
		write_moved(stub, probe);
	at = put_address(put_push(at, STUB_FRAME), A64_IP0, place_of(probe) + (after ? 0 : A64_SIZE));
	at = put_relative(at, A64_BL, 26, (uintptr_t)area + path_offset(probe->syscall));
	at = put_pop(put_load(at, A64_LR, A64_SP, FRAME_RETURN_AT), STUB_FRAME);
	if (after)
		write_moved(at, probe);
	else
		put_jump(at, place_of(probe));
}

void syscall_patch(uintptr_t area, const struct probe *probe)
{
	put_relative((uint32_t *)probe->address,
	             probe->syscall == SYSCALL_BEFORE_CANCELLABLE ? A64_BL : A64_B, 26, area + probe->stub);
	arch_flush_code(probe->address, probe->address + A64_SIZE);
}

static void pop_frame(struct registers *registers)
{
	registers->value[A64_LR] = *(const uint64_t *)(registers->value[ARCH_DWARF_SP] + FRAME_RETURN_AT);
	registers->value[ARCH_DWARF_SP] += STUB_FRAME;
}

void syscall_leave_stub(struct registers *registers, uintptr_t area, const struct probe *probe)
{
	if (!probe) {
		registers->pc = registers->value[A64_IP0] - A64_SIZE;
		pop_frame(registers);
		return;
	}
	size_t offset = registers->pc - area - probe->stub, detour = detour_offset(probe), pushed = 0;

	if (offset < detour)
		registers->pc = moved_origin(probe, offset, &pushed);
	else if (offset >= DETOUR_SIZE && probe->syscall == SYSCALL_AFTER)
		registers->pc = moved_origin(probe, offset - DETOUR_SIZE, &pushed);
	else
		registers->pc = place_of(probe);
	registers->value[ARCH_DWARF_SP] += pushed;
	if (offset > detour && offset < detour + DETOUR_SIZE)
		pop_frame(registers);
}
