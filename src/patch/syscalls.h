/* src/patch/syscalls.h: chooses the system calls to put probes around. */
#ifndef SRC_PATCH_SYSCALLS_H
#define SRC_PATCH_SYSCALLS_H

#include "src/objects/probe.h"

/* Whether OBJECT makes system calls of its own that the settings ask for. */
bool syscalls_belong_in(struct object *object);

/* Planned probes, without stubs yet; NULL if memory is short. */
struct probe_set *syscalls_plan(struct object *object);

/* Notes in the profile whether OBJECT's system calls are watched. */
void syscalls_record_outcome(struct object *object, bool patched);

#endif
