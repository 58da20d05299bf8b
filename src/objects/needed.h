/* src/objects/needed.h: tells when the loader has come to the last library that the program needs. It
 * announces that itself only after relocation. Runs under the loader's lock. */
#ifndef SRC_OBJECTS_NEEDED_H
#define SRC_OBJECTS_NEEDED_H

#include "src/objects/object.h"

void needed_note_object(const struct object *object);

/* The loader is about to look for NAME. It may find a file that it has opened by another name. */
void needed_note_search(const char *name);

/* False says nothing for sure: the library that is being looked for may need more. */
bool needed_some_remain(void);

#endif
