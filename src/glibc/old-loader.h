/* src/glibc/old-loader.h: what the two work-arounds for glibc before 2.35 share. */
#ifndef SRC_GLIBC_OLD_LOADER_H
#define SRC_GLIBC_OLD_LOADER_H

#include "src/glibc/workarounds.h"

/* Writes a word of OBJECT's data, also one that is read-only after relocation. Needs the recorder's lock. */
void old_loader_store(const struct object *object, uint64_t *word, uint64_t value);

#endif
