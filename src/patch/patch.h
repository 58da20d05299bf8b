/* src/patch/patch.h: puts jumps to stubs over the first instructions of an object's functions. */
#ifndef SRC_PATCH_PATCH_H
#define SRC_PATCH_PATCH_H

#include "src/objects/object.h"

/* For an object that is mapped but not relocated, so that no thread can be in it. Sets its `patches`,
 * `patched_count` and `unpatched_reason`. */
void patch_object(struct object *object);

#endif
