/* libprof/read/load.h: finds profiles and reads them into one model. Prints nothing. */
#ifndef LIBPROF_READ_LOAD_H
#define LIBPROF_READ_LOAD_H

#include "libprof/model/model.h"
#include "libprof/model/options.h"
#include "libprof/util/error.h"

/* $SOPROF_OUTPUT, else "soprof.out". */
const char *prof_default_folder(void);

/* Whether an operand is a PROFILE and not the LIBRARY: a folder, or an existing file that is not ELF. A file
 * that is damaged or no profile at all counts, so that loading can say what is wrong with it. */
bool prof_is_profile(const char *operand);

/* Sums PATHS, each an output folder (its newest run), a run's folder, a process's file, a pack, a gmon file
 * or an LD_PROFILE file; with none, the default folder. Damage that leaves something sound gives a warning.
 * Returns NULL if no report can be made. A profile with nothing to show is returned, with `empty` set. */
struct profile *prof_load(struct prof_strings paths, const struct prof_options *options,
                          struct prof_error *err);

/* The same for one file of any kind that is already in memory. NAME stands for its path. */
struct profile *prof_load_bytes(const char *name, const void *bytes, size_t size,
                                const struct prof_options *options, struct prof_error *err);

/* Takes a snapshot and builds no model. Returns NULL on failure. */
struct prof_snapshot *prof_snapshot_take(struct prof_strings paths, struct prof_error *err);
void prof_snapshot_free(struct prof_snapshot *snapshot);

#endif
