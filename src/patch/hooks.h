/* src/patch/hooks.h: a hook is an entry patch that runs a handler before a function of the C runtime.
 * The handler may change the arguments, or make the call itself to see how it ends. */
#ifndef SRC_PATCH_HOOKS_H
#define SRC_PATCH_HOOKS_H

#include "src/objects/object.h"

/* A hook's number is its row in the table, from 1. These rows are asked about. */
enum {
	HOOK_THREAD_START = 1,
	HOOK_THREAD_END,
	HOOK_EXIT,
	HOOKS_MAX = 64,
};

/* One more than the highest number. */
extern unsigned hook_count;

struct hooked_call {
	uintptr_t registers[6]; /* the first arguments */
	uintptr_t *seventh;     /* if the function has one */
	uintptr_t *return_address;
	uintptr_t sp;   /* the caller's */
	uintptr_t stub; /* an address in it */
	/* The assembly leaves room for these. */
	uintptr_t *arguments; /* `registers`, or after syscall()'s number the rest of them */
	bool answered;
};

enum hook_need {
	ALWAYS,
	IF_TIMING,
	FOR_TAIL_CALLS, /* if timing; without it no function that makes tail calls is timed */
	IF_SAMPLING,
	IF_ROOT,
	IF_LIBS_NAMED,
};

struct hook {
	char name[31];
	uint8_t need; /* enum hook_need */
	void (*run)(struct hooked_call *call);
};

/* Row 0 of TABLE is not used. */
void hooks_define(const struct hook *table, unsigned count);

bool hooks_belong_in(const struct object *object);

/* The function to hook in OBJECT, or NULL if it has none or the settings do not need it. */
const Elf64_Sym *hook_symbol(struct object *object, unsigned hook);

void hook_set_installed(unsigned hook, bool installed);
void hook_set_lost(unsigned hook);
bool hook_is_installed(unsigned hook);

/* Whether dlopen and its kin will get their real return address after a tail call. */
bool hooks_cover_caller_lookups(void);

/* Warns, in the profile, of hooks that have failed since last time. Needs the lock. */
void hooks_report_failures(void);

/* Calls the hooked function now. The program gets its result as the handler returns. */
long hook_call_original(struct hooked_call *call);

/* Called by the stub. True if the function is to be skipped, with registers[0] for its result. */
bool hooks_run(unsigned hook, struct hooked_call *call);

#endif
