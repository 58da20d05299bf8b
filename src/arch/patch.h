/* src/arch/patch.h: what the patching of code needs from a CPU. */
#ifndef SRC_ARCH_PATCH_H
#define SRC_ARCH_PATCH_H

#include "src/objects/probe.h"

struct thunk;

/* Entry patches. A stub runs the probe's hook, counts the call, runs the instructions that the patch
 * displaced and jumps back. It keeps every register and the stack below the stack pointer. */

/* Chooses the bytes to displace, or sets probe->reason. Other code begins at LIMIT. */
void arch_plan_entry(struct probe *probe, uintptr_t limit);
/* Sets the reason of each planned probe whose patch would break a jump, or count a loop as calls.
 * Unless EVERYWHERE, it looks only in the probed functions. */
void arch_check_incoming_jumps(struct probe_set *set, bool everywhere);
/* Whether ROW describes a function that has just been called. */
bool arch_row_is_entry(const struct eh_row *row, unsigned return_register);
/* Addresses that the IFUNC resolver in [START, END) may return. Returns how many it stored. */
size_t arch_resolver_choices(uintptr_t start, uintptr_t end, uintptr_t *choices, size_t capacity);

/* An area starts with ARCH_STUBS_START bytes that its stubs share. */
void arch_write_stub_area(uint8_t *area);
size_t arch_stub_size(const struct probe *probe);
/* A probe that displaces nothing gets a stub that jumps to whatever probe->address then holds. */
void arch_write_stub(uint8_t *area, const struct probe *probe);
/* For an object that is larger than a jump's reach: whether PROBE can use its place in the set's area. */
bool arch_stub_reaches(const struct probe_set *set, const struct probe *probe);
void arch_patch_entry(uintptr_t area, struct probe *probe);
/* Gives the ARCH_PATCH_MAX bytes that this writes at a function's entry. */
void arch_entry_patch(uint8_t *bytes, uintptr_t area, const struct probe *probe);
/* What the loader has added to PROT_READ | PROT_EXEC for OBJECT's code. */
int arch_code_protection(const struct object *object);
/* Where a call enters a stub, and where it goes on once it is counted. */
uintptr_t arch_stub_entry(uintptr_t area, const struct probe *probe);
uintptr_t arch_stub_resume(uintptr_t area, const struct probe *probe);

/* Probes around system calls. Their stubs are sized, written and patched in by the functions above. */
struct syscall_plan {
	struct object *object;
	struct probe *probes;
	size_t count, capacity;
	size_t missed; /* system calls that are wanted and could not be probed */
};

/* Adds probes for the system calls in CODE, a segment whose entries are patched already. */
void arch_plan_syscalls(struct syscall_plan *plan, struct address_range code);

/* The thread that made a call hot. Where the CPU can count without a register, the stub has a quicker way for
 * it. */
struct redirect_owner {
	uint32_t number; /* of its table of counters */
	uint64_t *calls;
	int64_t *countdown; /* a forked child finds 0 there, and so keeps off that way */
	bool served;        /* set if the stub has it */
};

/* The stubs of call sites: see src/patch/redirect.h. */
struct redirect {
	uintptr_t call, target; /* the instruction, and where it leads now */
	const uintptr_t *slot;  /* that it goes through, or NULL */
	const struct probe *callee;
	uintptr_t resume; /* in the callee's stub */
	uintptr_t stub;
	unsigned number;
	struct redirect_owner *owner;
};

/* Writes to CODE, ARCH_REDIRECT_MAX bytes, what is to run at redirect->stub. Sets the stub's size in
 * probe->moved_size, and what else arch_leave_redirect() needs. False if this CPU cannot do it. */
bool arch_write_redirect(uint8_t *code, struct redirect *redirect, struct probe *probe);
/* Writes to CODE, ARCH_CALL_SIZE bytes, a call from AT to TARGET. */
void arch_encode_call(uint8_t *code, uintptr_t at, uintptr_t target);
/* Like arch_leave_stub(). */
bool arch_leave_redirect(struct registers *registers, uintptr_t area, const struct probe *probe);

/* Return thunks. The code at THUNK calls data->resume, then data->leave, and returns to
 * data->return_address. */
extern uint8_t arch_thunk_pool[]; /* to be rounded up to a page */
/* What the unwind data of the pool names as its personality routine. */
extern void *arch_thunk_personality;
/* A landing pad. Its first register holds an exception, its second a return address: it goes on to
 * *thunk_unwind_resume as if that had been called from there. */
extern const char arch_thunk_landing_pad[];
extern void *thunk_unwind_resume;
/* NULL, or a sentence that says why this system can have no thunks. */
const char *arch_why_no_thunks(void);
void arch_write_thunk(uint8_t *thunk, struct thunk *data);

/* Reading code needs the recorder's lock. */
enum {
	ARCH_READS_RETURN_ADDRESS = 1 << 0,
	ARCH_MAKES_TAIL_CALLS = 1 << 1,
	ARCH_MAKES_CALLS = 1 << 2, /* or system calls */
};

/* Where the call before RETURN_ADDRESS always goes, past any PLT entry; 0 if that is not known. */
uintptr_t arch_call_target(struct object *object, uintptr_t return_address);
/* The address that the instruction itself names, if it seems to be a direct call; else 0. */
uintptr_t arch_immediate_target(const struct object *object, uintptr_t return_address);
/* The GOT slot that the PLT entry at AT jumps through, or 0. */
uintptr_t arch_plt_slot(const struct object *object, uintptr_t at);

/* Ways out for the unwinder. */

/* The PC is in PROBE's stub, or with no PROBE in the area's start. In a displaced instruction, moves it to
 * the original and returns false. In the recorder's own instructions, returns to the caller and returns true.
 */
bool arch_leave_stub(struct registers *registers, uintptr_t area, const struct probe *probe);
/* The PC is OFFSET bytes into a thunk: makes the stack pointer the caller's. */
void arch_leave_thunk(struct registers *registers, size_t offset);

#endif
