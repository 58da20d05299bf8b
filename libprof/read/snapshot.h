/* libprof/read/snapshot.h: recordings as they were at one moment, to be subtracted from later ones. */
#ifndef LIBPROF_READ_SNAPSHOT_H
#define LIBPROF_READ_SNAPSHOT_H

#include "libprof/read/load.h"
#include "libprof/read/recording.h"
#include "libprof/util/index-map.h"

struct prof_snapshot {
	uint64_t unix_ns;
	struct recording *recordings; /* all zeros for a process that had ended */
	uint32_t count;
	struct index_map index;
};

struct prof_snapshot *snapshot_new(void);

/* Takes over R's memory, if it needs it. */
void snapshot_add(struct prof_snapshot *snapshot, struct recording *r);

/* The earlier state of NOW's process, or NULL if it had not begun. SNAPSHOT may be NULL. */
const struct recording *snapshot_find(const struct prof_snapshot *snapshot, const struct recording *now);

#endif
