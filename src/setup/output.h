/* src/setup/output.h: the output folder. A relative one means the folder in which the run began, also for
 * descendants that start elsewhere. */
#ifndef SRC_SETUP_OUTPUT_H
#define SRC_SETUP_OUTPUT_H

#include "src/base/text.h"

/* Sets PATH to the absolute output folder of the run called RUN_NAME. Returns 0 or -errno. */
long output_locate(struct text *path, const char *run_name);

/* Leaves PATH where descendants will find it, if they will need it. Safe in a vfork child. */
void output_leave_signpost(const char *path);

#endif
