/* libprof/elf/symbols.h: adds what a profile does not hold, from files that are proven to be of the build
 * that was profiled. */
#ifndef LIBPROF_ELF_SYMBOLS_H
#define LIBPROF_ELF_SYMBOLS_H

#include "libprof/model/store.h"

/* Takes missing names, and lines if they were asked for, from files of the right build. */
void symbols_resolve(struct profile *p, const struct prof_options *options);

#endif
