/* libprof/read/legacy/legacy.h: reads the files of sprof and gprof: glibc's LD_PROFILE files, those of `gcc
 * -pg`, and the gmon files that soprof writes. */
#ifndef LIBPROF_READ_LEGACY_LEGACY_H
#define LIBPROF_READ_LEGACY_LEGACY_H

#include "libprof/read/load.h"

/* Whether the bytes start like one of these files. */
bool legacy_recognise(const void *bytes, size_t size);

/* Adds the file to P. These files hold addresses only, so the names come from the binary that
 * options->library or the file's own name leads to, or from the *.syms beside it. Damage that leaves
 * something sound gives a warning. After a failure P may hold part of the file. */
bool legacy_read(struct profile *p, const char *path, const void *bytes, size_t size,
                 const struct prof_options *options, struct prof_error *err);

#endif
