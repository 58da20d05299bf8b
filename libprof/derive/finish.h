/* libprof/derive/finish.h: works out all that follows from what the readers added to a profile. */
#ifndef LIBPROF_DERIVE_FINISH_H
#define LIBPROF_DERIVE_FINISH_H

#include "libprof/model/builder.h"

/* Names the functions and works out totals, cycles, lines, warnings and the cause of an empty profile. */
void prof_finish(struct profile *p, const struct prof_options *options);

#endif
