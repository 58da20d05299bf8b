/* src/patch/inspection.h: the part of reading the program's code that is the same on every CPU.
 * Needs the recorder's lock. */
#ifndef SRC_PATCH_INSPECTION_H
#define SRC_PATCH_INSPECTION_H

#include "src/arch/patch.h"

enum {
	TAIL_CALLS_FOLLOWED = 4
};

/* A function, and the code that it hands its return address to. */
enum {
	INSPECTION_UNKNOWN = ARCH_READS_RETURN_ADDRESS | ARCH_MAKES_TAIL_CALLS | ARCH_MAKES_CALLS
};

struct inspection {
	struct object *object;
	/* The rest is private. */
	struct address_range pieces[1 + TAIL_CALLS_FOLLOWED];
	size_t count;
	bool has_rows;
	struct eh_fde fde;
	struct eh_walk walk;
};

/* The ARCH_* flags of src/arch/patch.h that hold for the function in [START, END). */
unsigned inspect_function(struct object *object, uintptr_t start, uintptr_t end);

/* What a call instruction always leads to. */
struct direct_callee {
	struct object *object; /* NULL if that is not known */
	uintptr_t address;
	const struct probe *probe; /* at that address, or NULL */
};

/* Of the call in OBJECT before RETURN_ADDRESS. This one needs no lock. */
struct direct_callee inspect_direct_callee(struct object *object, uintptr_t return_address);

/* Each CPU supplies this: what inspect_function() returns, for one piece of code. */
unsigned arch_inspect_code(struct inspection *inspection, struct address_range code);

/* That piece jumps out to TARGET. */
void inspection_follow(struct inspection *inspection, uintptr_t target);

/* The unwind rules at AT in that piece, or NULL. AT may not be lower than at the last call. */
const struct eh_row *inspection_row(struct inspection *inspection, uintptr_t at);

/* The function that a GOT slot has been bound to, or 0. */
uintptr_t inspection_slot_target(const struct object *object, uintptr_t slot);

/* The function that a direct call in OBJECT to TARGET leads to, or 0. */
uintptr_t inspection_follow_call(const struct object *object, uintptr_t target);

#endif
