/* src/patch/bind.h: counts calls that pass a PLT slot, for functions whose entry is not patched. */
#ifndef SRC_PATCH_BIND_H
#define SRC_PATCH_BIND_H

#include "src/objects/object.h"

/* What a PLT slot for the function at TARGET should hold: TARGET, or a stub that leads there.
 * NAME is the symbol that the slot asks for. Takes the recorder's lock itself. */
uintptr_t bind_target(uintptr_t target, const char *name);

/* The same, where the object that defines NAME is known. */
uintptr_t bind_target_in(struct object *object, uintptr_t target, const char *name);

/* A probe in object->bindings whose stub leads to TARGET, or NULL. Needs the lock. */
struct probe *bind_new_probe(struct object *object, uintptr_t target);

#endif
