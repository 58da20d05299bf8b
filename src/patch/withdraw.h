/* src/patch/withdraw.h: gives up entry patches that the program may replace, or has replaced. Their functions
 * get the reason SP_CODE_REPLACED. All of it needs the lock, and other threads may be running the code. */
#ifndef SRC_PATCH_WITHDRAW_H
#define SRC_PATCH_WITHDRAW_H

#include "src/objects/object.h"

/* These return whether a count has ceased to be exact. */

/* The program has made PAGES writable. It gets its own instructions back where one store can do that. */
bool withdraw_from_writable(struct object *object, struct address_range pages);

/* PAGES are about to be read anew from the file. */
bool withdraw_from_dropped(struct object *object, struct address_range pages);

/* Looks for patches that have gone unannounced. It is quick unless one of a called function has. */
bool withdraw_if_replaced(struct object *object);

/* Like withdraw_from_writable(), for the probes of system calls. ALONE says that there is no other thread, so
 * that two stores will do. Returns how many calls are no longer watched. */
size_t withdraw_syscalls_from_writable(struct object *object, struct address_range pages, bool alone);

/* Whether the code with those probes seems to have been read anew from the file, unannounced. */
bool withdraw_finds_syscalls_restored(const struct object *object);

/* PAGES are writable for the last time. The program may have put back the first bytes of a patch that it read
 * before it was withdrawn: this completes the original instructions. */
void withdraw_mend_remains(struct object *object, struct address_range pages);

/* PAGES, and the neighbours into which a patch on them reaches. */
struct address_range withdraw_whole_patches(const struct object *object, struct address_range pages);

#endif
