/* src/patch/redirect.h: points a hot call instruction at a stub of its own. That stub knows its site, so it
 * counts without a search, and it goes on past the callee's entry patch and any PLT entry. Where the thread
 * has no count for it, or the countdown has run out, it goes where the call went before. All of it needs the
 * lock. */
#ifndef SRC_PATCH_REDIRECT_H
#define SRC_PATCH_REDIRECT_H

#include "src/arch/patch.h"

enum {
	REDIRECTS_MAX = 8192
};

/* Redirects the call before RETURN_ADDRESS, unless that has been done, if it always leads to the probe with
 * TAG. Returns its number, from 1 and below REDIRECTS_MAX, or 0. ALONE says that there is no other thread. */
unsigned redirect_call(uintptr_t return_address, uint32_t tag, struct redirect_owner *owner, bool alone);

/* The program has begun to change its own code: no more calls are redirected. */
void redirects_stop(void);

#endif
