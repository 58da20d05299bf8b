/* libprof/read/history/range.h: cuts a recording to a range of time, by its history. */
#ifndef LIBPROF_READ_HISTORY_RANGE_H
#define LIBPROF_READ_HISTORY_RANGE_H

#include "libprof/read/recording.h"

/* Makes PART, to be freed with recording_free, look as if WHOLE's process had lived only from SINCE_NS to
 * UNTIL_NS after its start. Its records keep their places, but it lists no counts, timed calls, files or
 * timelines, and has none of the kernel's figures. A thread that lived outside the range has `threads` 0. */
void recording_cut(const struct recording *whole, uint64_t since_ns, uint64_t until_ns,
                   struct recording *part);

#endif
