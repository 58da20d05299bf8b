/* libprof/read/history/merge-history.h: adds one process's history to a profile, after its stacks and waits.
 */
#ifndef LIBPROF_READ_HISTORY_MERGE_HISTORY_H
#define LIBPROF_READ_HISTORY_MERGE_HISTORY_H

#include "libprof/read/history/events.h"
#include "libprof/read/merge.h"

void merge_history(struct merge *m);

/* Its part for the long calls. EVENTS are all those of the process. */
void merge_long_calls(struct merge *m, const struct recorded_event *events, uint32_t event_count);

/* Moves a time since the process's start onto the history's scale. */
uint64_t merge_history_time(const struct merge *m, uint64_t ns);

#endif
