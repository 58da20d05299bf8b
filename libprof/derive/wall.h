/* libprof/derive/wall.h: self time, from the sums that a thread or a whole profile has for one function. */
#ifndef LIBPROF_DERIVE_WALL_H
#define LIBPROF_DERIVE_WALL_H

#include "libprof/model/store.h"

/* TOTAL is the function's total time, which the result never exceeds. */
struct prof_time wall_self(const struct call_times *times, struct prof_time total);

#endif
