/* libprof/read/jit-names.h: the names of generated code, for a process that did not get to store them. */
#ifndef LIBPROF_READ_JIT_NAMES_H
#define LIBPROF_READ_JIT_NAMES_H

#include "libprof/read/recording.h"

/* The addresses in generated code that R mentions, sorted, to free(). */
uint64_t *jit_addresses(const struct recording *r, uint32_t *count);

/* Adds to R, which was read from PATH and is indexed, the records that its process would have added at its
 * exit. They come from PATH.map, or else from the process's perf map; once the process has ended, the lines
 * that were used are kept as PATH.map. */
void jit_names_add(struct recording *r, const char *path);

#endif
