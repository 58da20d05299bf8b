/* src/patch/thunks.h: return thunks. A timed call goes through the thunk of its call site, which calls the
 * function and then returns to a constant address. So the program's control flow depends on no state of the
 * recorder's: longjmp, coroutines and fork can spoil a timing, never the program. */
#ifndef SRC_PATCH_THUNKS_H
#define SRC_PATCH_THUNKS_H

#include "src/arch/offsets.h"
#include "src/arch/patch.h"

/* Lies THUNK_POOL_SIZE bytes after its code, where the pool's unwind data finds it. */
struct thunk {
	uintptr_t return_address;
	uintptr_t resume; /* in the stub, past the counting */
	uintptr_t leave;  /* the recorder's code for the end of a call */
	uintptr_t callee;
};

enum {
	THUNK_POOL_SIZE = THUNK_COUNT * ARCH_THUNK_SIZE
};

/* The start of the pool; while there is none, an address that no code has. */
extern uintptr_t thunk_pool;

/* The pool lies in the copy of the recorder at BIAS from this one, since only that is seen by unwinders. */
void thunks_start(uintptr_t bias);
bool thunks_available(void);

/* Writes the code of COUNT more thunks ahead of need. */
bool thunks_prepare(size_t count);

/* Thunks are never freed: one may be on some coroutine's stack. EARLIER is the site's last, or 0.
 * Returns 0 if none is left. Needs the lock. */
uintptr_t thunk_for(uintptr_t earlier, uintptr_t return_address, uintptr_t resume, uintptr_t callee);

/* The thunk whose code holds ADDRESS, or NULL. */
static inline const struct thunk *thunk_at(uintptr_t address)
{
	if (address - thunk_pool >= THUNK_POOL_SIZE)
		return NULL;
	return (const struct thunk *)((address & -(uintptr_t)ARCH_THUNK_SIZE) + THUNK_POOL_SIZE);
}

#endif
