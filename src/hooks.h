/* src/hooks.h: what the recorder does as the program enters certain functions of the C runtime.
 * A hook is an entry patch that runs before the function. It can change only the first two arguments. */
#ifndef SRC_HOOKS_H
#define SRC_HOOKS_H

#include "src/objects/object.h"

/* A hook's number is its row in the table, from 1. These rows are asked about. */
enum {
	HOOK_THREAD_START = 1,
	HOOK_THREAD_END,
	HOOK_EXIT,
};

/* One more than the highest number. */
extern const unsigned hook_count;

struct hooked_call {
	uintptr_t arguments[4];
	uintptr_t *return_address;
	uintptr_t sp; /* the caller's */
};

bool hooks_belong_in(const struct object *object);

/* The function to hook in OBJECT, or NULL if it has none or the settings do not need it. */
const Elf64_Sym *hook_symbol(struct object *object, unsigned hook);

void hook_settled(unsigned hook, bool installed);
bool hook_is_installed(unsigned hook);

/* Whether dlopen and its kin will get their real return address after a tail call. */
bool hooks_cover_caller_lookups(void);

/* Warns, in the profile, of hooks that have failed since last time. Needs the lock. */
void hooks_report_failures(void);

/* Called by the stub. */
void hooks_run(unsigned hook, struct hooked_call *call);

/* Once the C library is ready: asks it to tell of each fork. */
void hooks_watch_forks(void);

#endif
