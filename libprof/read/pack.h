/* libprof/read/pack.h: a run as one compressed, checksummed file, which prof_load reads like the run itself.
 */
#ifndef LIBPROF_READ_PACK_H
#define LIBPROF_READ_PACK_H

#include <stdio.h>

#include "libprof/read/load.h"

#define PROF_PACK_SUFFIX ".soprof.zst"

/* Writes the processes of PATHS, named as for prof_load, to OUT, with the names that options->search finds
 * for their hidden functions. The caller flushes OUT and checks that. */
bool prof_pack(struct prof_strings paths, const struct prof_options *options, FILE *out,
               struct prof_error *err);

#endif
