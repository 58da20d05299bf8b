/* libprof/read/history/events.h: the history in one recording, checked. Times count from its process's start.
 */
#ifndef LIBPROF_READ_HISTORY_EVENTS_H
#define LIBPROF_READ_HISTORY_EVENTS_H

#include "libprof/read/recording.h"
#include "libprof/shared/format-history.h"

/* A sample, or a system call that blocked. Its references lead to listed records. */
struct recorded_event {
	sp_ref thread, context;
	sp_ref wait;        /* 0 for a sample */
	sp_ref hotspots[2]; /* or 0 */
	bool open;
	bool estimated; /* it stands for others too, or the kernel was not asked whether it slept */
	uint64_t start_ns, end_ns;
	double ns, count; /* the CPU or blocked time, and the waits, that it stands for */
};

/* Goes through the entries that count in one of a recording's tables. Start with recording_table(). */
struct table_reader {
	const struct recording *r;
	enum sp_type type;
	size_t entry_size;
	unsigned level;
	uint32_t record, entry;
};

struct table_reader recording_table(const struct recording *r, enum sp_type type);

/* NULL after the last. */
const void *table_next(struct table_reader *table);

/* The length that the table's level stands for, or 0 if it has no records. */
uint64_t table_resolution_ns(const struct table_reader *table);

/* Returns the events, by thread and then by start, to free(). Open waits are among them. */
struct recorded_event *recording_events(const struct recording *r, uint32_t *count);

/* The part of EVENT, from 0 to 1, that lies from SINCE_NS to just before UNTIL_NS. */
double event_share(const struct recorded_event *event, uint64_t since_ns, uint64_t until_ns);

#endif
