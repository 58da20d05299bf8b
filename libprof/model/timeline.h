/* libprof/model/timeline.h: puts the timelines of all processes on one scale, which coarsens as it must. */
#ifndef LIBPROF_MODEL_TIMELINE_H
#define LIBPROF_MODEL_TIMELINE_H

#include "libprof/model/model.h"

/* Spreads CPU_NS evenly from START_NS to END_NS. Nothing is lost to rounding. */
void timeline_add(struct profile *p, uint32_t thread, uint32_t library, uint64_t start_ns, uint64_t end_ns,
                  uint64_t cpu_ns);

/* Makes the scale reach p->elapsed_ns and sets p->bucket_count. */
void timeline_finish(struct profile *p);

#endif
