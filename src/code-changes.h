/* src/code-changes.h: what the recorder does when the program changes, drops or hides loaded code. */
#ifndef SRC_CODE_CHANGES_H
#define SRC_CODE_CHANGES_H

#include "src/patch/hooks.h"

/* Handlers for the system calls of these names. */
void code_changes_on_mprotect(struct hooked_call *call);
void code_changes_on_madvise(struct hooked_call *call);

/* OBJECT's counts are final: makes sure that none is called exact whose patch is gone. Needs the lock. */
void code_changes_check(struct object *object);
void code_changes_check_all(void);
/* The same for the C library, whose hooks would not be there to tell. */
void code_changes_check_runtime(void);

/* Takes every patch and hook back, so that the program runs no more of the recorder. Needs the lock. */
void code_changes_undo_all(void);

#endif
