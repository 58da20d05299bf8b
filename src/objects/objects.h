/* src/objects/objects.h: every object of the process.
 * Changes need the recorder's lock; look-ups need none. */
#ifndef SRC_OBJECTS_OBJECTS_H
#define SRC_OBJECTS_OBJECTS_H

#include "src/objects/places.h"

/* All that were ever loaded. */
extern struct object *objects;
extern struct object *recorder_object;
extern struct object *vdso_object; /* NULL if the system has none */
/* Stands for all code outside any object. */
extern struct object anonymous_object;

/* Enters the recorder and the vDSO, which the loader does not announce. Gives the vDSO's clock, or 0. */
bool objects_start(uintptr_t *vdso_clock);

/* Gives recorder_object the path that LOADER found it at. False if that no longer leads to it. */
bool objects_locate_recorder(struct object *loader);

/* The address of a function of the program's C library, or 0. */
uintptr_t libc_function(const char *name);

/* NULL if MAP cannot be read or is known already. */
struct object *objects_open(struct link_map *map, Lmid_t namespace);

/* Waits until no unwinder reads OBJECT, which the loader is about to unmap. */
void objects_close(struct object *object);
void objects_remove(struct object *object);

/* Between these, an object whose state is OBJECT_OPEN stays mapped. */
void objects_hold(void);
void objects_release(void);
/* Waits for those who are between them now. */
void objects_await_holders(void);

/* Changes whenever an address may have come to mean something else. */
extern uint32_t objects_epoch;

#endif
