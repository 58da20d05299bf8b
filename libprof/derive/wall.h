/* libprof/derive/wall.h: wall times, from the sums that a thread or a whole profile has for one function or
 * arc. */
#ifndef LIBPROF_DERIVE_WALL_H
#define LIBPROF_DERIVE_WALL_H

#include "libprof/model/store.h"

struct prof_time wall_total(const struct prof_function *f, const struct call_times *times);
struct prof_time wall_of_arc(const struct profile *p, const struct prof_arc *arc,
                             const struct arc_sums *sums);

/* TOTAL is the function's total time, which the result never exceeds. */
struct prof_time wall_self(const struct prof_function *f, const struct call_times *times,
                           struct prof_time total);

#endif
