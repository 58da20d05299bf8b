/* libprof/read/merge.h: adds one process's recording to a profile. Afterwards the recording is not needed. */
#ifndef LIBPROF_READ_MERGE_H
#define LIBPROF_READ_MERGE_H

#include "libprof/elf/symbols.h"
#include "libprof/read/recording.h"

/* One thread's waits of one kind at one of the process's nodes. */
struct thread_wait {
	uint32_t thread; /* the place of its record */
	uint32_t node;
	struct prof_wait wait;
	uint64_t late_ns;       /* of sleeps past their time; it has been taken out of `wait` */
	uint64_t most_delay_ns; /* in waking up, that `wait` may still hold */
};

struct merge {
	struct profile *p;
	const struct prof_options *options;
	const char *path;
	struct open_files *files; /* shared by all processes */
	const struct recording *now;
	const struct recording *before; /* the same file in a snapshot, or NULL */
	/* What `now` was cut from, or else the same; and the part that is reported, since its start. */
	const struct recording *whole;
	uint64_t since_ns, until_ns;
	/* When the profile starts, and what to add to times from then on, which lays several runs end to end.
	 */
	uint64_t origin_unix_ns, offset_ns;

	/* Set by merge_process. By the place of a record in its list: the profile's index. */
	uint32_t *libraries, *functions;
	uint32_t *threads; /* PROF_NONE if filtered out */
	struct prof_process *process;

	/* The process's own stacks, by the place of their records, in the profile's functions and threads. A
	 * node of soprof's is nobody's parent. */
	struct prof_context *nodes;
	struct tree tree;
	uint32_t *contexts; /* set by merge_samples: the profile's node for each, or PROF_NONE */
	struct thread_wait *waits;
	uint32_t wait_count;
};

/* Whether the filters on pid and rank let the process pass. */
bool merge_wants(const struct prof_options *options, const struct sp_header *header);

void merge_process(struct merge *m);

/* The parts of merge_process, in their order. */
void merge_points(struct merge *m); /* these two change `functions` */
void merge_join_interpreter(struct merge *m);
void merge_read_stacks(struct merge *m);
void merge_read_waits(struct merge *m); /* sets the threads' states, and the nodes' times off the CPU */
void merge_calls(struct merge *m);
void merge_python(struct merge *m); /* adds up lines; then folds the nodes, if that was asked for */
void merge_samples(struct merge *m);
void merge_waits(struct merge *m);
void merge_io(struct merge *m);

/* By the place of a thread's record, over its whole life. Returns them to free(). */
struct prof_states *merge_whole_states(const struct recording *r);

/* The profile's function and thread for a reference in `now` or `before`, or PROF_NONE. */
uint32_t merge_function(const struct merge *m, sp_ref ref);
uint32_t merge_thread(const struct merge *m, sp_ref ref);

/* The profile's function for a RECORD of the library SP_PYTHON_LIBRARY. */
uint32_t merge_python_function(struct merge *m, const struct sp_function *record);

bool merge_is_interpreter(const struct merge *m, const struct sp_function *record);

/* How long THREAD lived, or at most, if it stands for many. */
uint64_t merge_life(const struct merge *m, const struct prof_thread *thread);

/* Moves a time since the process's start onto the profile's scale. */
uint64_t merge_time(const struct merge *m, uint64_t ns);

#endif
