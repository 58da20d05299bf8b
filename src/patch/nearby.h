/* src/patch/nearby.h: address space right below a library, set aside for its stubs before the next library
 * takes it. A CPU predicts a jump of more than some megabytes more slowly. Needs the lock. */
#ifndef SRC_PATCH_NEARBY_H
#define SRC_PATCH_NEARBY_H

#include "src/objects/object.h"

/* As soon as OBJECT is mapped. */
void nearby_reserve(struct object *object);

/* Writable pages from there, or else from anywhere in a jump's reach. SIZE is whole pages. */
uint8_t *nearby_map(struct object *object, size_t size);

/* The room that the stubs of OBJECT's hot calls may take. */
size_t nearby_size_for_redirects(const struct object *object);

/* Gives back all but KEPT bytes of what is left. Those cease to be writable. */
void nearby_trim(struct object *object, size_t kept);

#endif
