/* src/patch/entries.h: finds the function entries of an object that the settings ask for. */
#ifndef SRC_PATCH_ENTRIES_H
#define SRC_PATCH_ENTRIES_H

#include "src/objects/probe.h"

/* A probe for each hook, and if COUNTING for each function in scope, not yet planned.
 * NULL if there are none or memory is short. */
struct probe_set *entries_find(struct object *object, bool counting);

/* Whether SOPROF_FUNCTIONS lets the function at ADDRESS be counted. ALIAS is one more name, or NULL. */
bool entry_is_chosen(struct object *object, uintptr_t address, const char *alias);

#endif
