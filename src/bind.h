/* src/bind.h: counts calls that pass a PLT slot, for functions whose entry is not patched. */
#ifndef SRC_BIND_H
#define SRC_BIND_H

#include "src/object.h"

/* What a PLT slot for the function at TARGET should hold: TARGET, or a stub that leads there.
 * NAME is the symbol that the slot asks for. Takes the recorder's lock itself. */
uintptr_t bind_target(uintptr_t target, const char *name);

#endif
