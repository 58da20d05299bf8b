/* libprof/read/merge.h: adds one process's recording to a profile. Afterwards the recording is not needed. */
#ifndef LIBPROF_READ_MERGE_H
#define LIBPROF_READ_MERGE_H

#include "libprof/model/store.h"
#include "libprof/read/recording.h"

struct merge {
	struct profile *p;
	const struct prof_options *options;
	const char *path;
	const struct recording *now;
	const struct recording *before; /* the same file in a snapshot, or NULL */
	/* When the profile starts, and what to add to times from then on, which lays several runs end to end.
	 */
	uint64_t origin_unix_ns, offset_ns;

	/* Set by merge_process. By the place of a record in its list: the profile's index. */
	uint32_t *libraries, *functions;
	uint32_t *threads; /* PROF_NONE if filtered out */
	struct prof_process *process;
};

/* Whether the filters on pid and rank let the process pass. */
bool merge_wants(const struct prof_options *options, const struct sp_header *header);

void merge_process(struct merge *m);

/* The parts of merge_process. */
void merge_calls(struct merge *m);
void merge_samples(struct merge *m);

/* The profile's function and thread for a reference in `now` or `before`, or PROF_NONE. */
uint32_t merge_function(const struct merge *m, sp_ref ref);
uint32_t merge_thread(const struct merge *m, sp_ref ref);

/* Moves a time since the process's start onto the profile's scale. */
uint64_t merge_time(const struct merge *m, uint64_t ns);

#endif
