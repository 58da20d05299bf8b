/* src/objects/places.h: what lies at an address. Changes need the recorder's lock; look-ups need none. */
#ifndef SRC_OBJECTS_PLACES_H
#define SRC_OBJECTS_PLACES_H

#include "src/objects/object.h"

/* A segment of an object, or stubs that lead into it. */
struct place {
	struct object *object; /* NULL if neither */
	struct probe_set *stubs;
};

bool objects_add_place(struct address_range range, struct place place);

/* Adds each loadable segment, but not the gaps: the kernel leaves those of the program and the loader open,
 * and other mappings land in them. */
bool objects_add_segments(struct object *object);

/* Removes OBJECT's segments and stubs. */
void objects_remove_places(struct object *object);

struct place objects_place_at(uintptr_t address);

#endif
