/* src/glibc/restart.h: starts the program again with one more glibc tunable, before any of its code has
 * run, and hides that from it. */
#ifndef SRC_GLIBC_RESTART_H
#define SRC_GLIBC_RESTART_H

#include <stdint.h>

/* Undoes what a restart has changed. Returns the NOTE that was given to it, or 0 if there was none. */
uint64_t restart_hide(void);

/* The value that the user has given TUNABLE, else USUAL. */
uint64_t restart_tunable(const char *tunable, uint64_t usual);

/* Returns only on failure, with -errno. No signal may be blocked on the recorder's behalf. */
long restart_with(const char *tunable, uint64_t value, uint64_t note);

/* Says that the program runs unprofiled for REASON, and starts it again with the recorder taken out of
 * LD_AUDIT. Returns only if that cannot be done. */
void restart_without_recorder(const char *reason);

#endif
