/* src/gmon-exit.h: writes the *.gmon and *.syms files of a process that exits. */
#ifndef SRC_GMON_EXIT_H
#define SRC_GMON_EXIT_H

#include "src/objects/object.h"
#include "src/store/store.h"

/* One pair beside the profile for each chosen library that was called or sampled. Runs with all signals
 * blocked on the exiting thread's stack, of which it uses under 1 KB. LOADED lists all objects. */
void gmon_write_at_exit(const struct sealed_profile *image, const struct object *loaded);

#endif
