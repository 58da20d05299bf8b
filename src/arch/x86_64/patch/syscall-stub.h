/* src/arch/x86_64/patch/syscall-stub.h: what the functions of src/arch/patch.h do for the probes of system
 * calls. */
#ifndef SRC_ARCH_X86_64_PATCH_SYSCALL_STUB_H
#define SRC_ARCH_X86_64_PATCH_SYSCALL_STUB_H

#include "src/arch/x86_64/patch/stub.h"

enum {
	SHORT_JUMP_SIZE = 2
};

void syscall_write_area(uint8_t *area);
size_t syscall_stub_size(const struct probe *probe);
void syscall_write_stub(uint8_t *area, const struct probe *probe);
void syscall_patch(uintptr_t area, const struct probe *probe);

/* Such a stub stands in for the program's own instructions: this moves the PC to them. */
void syscall_leave_stub(struct registers *registers, uintptr_t area, const struct probe *probe);

#endif
