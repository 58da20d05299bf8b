/* src/setup/staging.h: records on the machine's own disk when the run's folder is on a network, where the
 * write-back of a mapping can stall or kill the program. libprof/shared/staging.h has the layout. */
#ifndef SRC_SETUP_STAGING_H
#define SRC_SETUP_STAGING_H

#include "src/setup/sealed-profile.h"

#include <stdbool.h>

/* The folder to record in instead of RUN_FOLDER, or NULL. It may not exist, and may vanish while empty. */
const char *staging_choose(const char *run_folder);

/* Moves IMAGE's profile and its gmon files from STAGE to RUN_FOLDER, and with LEFTOVERS also the profiles
 * of processes that ended without doing so. Returns 0 or -errno. */
long staging_deliver(const char *stage, const char *run_folder, const struct sealed_profile *image,
                     bool leftovers);

#endif
