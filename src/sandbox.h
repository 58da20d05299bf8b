/* src/sandbox.h: steps back when the program takes away something that the recorder relies on, and says so in
 * the profile. src/base/permits.h tells the other parts. */
#ifndef SRC_SANDBOX_H
#define SRC_SANDBOX_H

#include "src/patch/hooks.h"

/* The process may be about to lose the way to its file: makes the file, with room to spare. */
void sandbox_prepare(void);

/* Handlers for the system calls of these names. */
void sandbox_on_prctl(struct hooked_call *call);
void sandbox_on_seccomp(struct hooked_call *call);
void sandbox_on_arch_prctl(struct hooked_call *call);

/* For libc's function, whose arguments are not the system call's. */
void sandbox_on_clone(struct hooked_call *call);

#endif
