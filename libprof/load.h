/* libprof/load.h: finds profiles and reads them into one model. Prints nothing. */
#ifndef LIBPROF_LOAD_H
#define LIBPROF_LOAD_H

#include "libprof/error.h"
#include "libprof/model.h"

/* The state of a run's files at one moment. */
struct prof_snapshot;

struct prof_strings {
	const char *const *at;
	size_t count;
};

struct prof_numbers {
	const long *at;
	size_t count;
};

/* Where to look for names and lines that a profile does not hold. */
struct prof_search {
	const char *sysroot; /* tried before the recorded path; or NULL */
	struct prof_strings debug_dirs;
	bool debuginfod; /* ask the servers in DEBUGINFOD_URLS */
};

/* All zeros is a valid choice. An empty filter lets everything pass. */
struct prof_options {
	const char *library;         /* the LIBRARY operand, or NULL */
	struct prof_strings threads; /* each a thread id, or a glob over thread names */
	struct prof_numbers pids, ranks;
	struct prof_search search;
	bool lines; /* fill `lines`, and each function's file and line */
	bool split; /* keep contexts, timelines and shares by thread; memory then follows the threads */
	bool profile_only; /* open no library or debug file: use the names in the profile */

	const struct prof_snapshot *since; /* leave out what had happened by then */
	struct prof_snapshot **snapshot;   /* if set, a load that succeeds stores what it read here */

	/* Called often during long work, if set. STEP is a phrase such as "Reading processes"; TOTAL may be
	 * 0. */
	void (*progress)(void *context, const char *step, size_t done, size_t total);
	void *progress_context;
};

/* $SOPROF_OUTPUT, else "soprof.out". */
const char *prof_default_folder(void);

/* Whether an operand is a PROFILE and not the LIBRARY: a folder, or an existing file that is not ELF. A file
 * that is damaged or no profile at all counts, so that loading can say what is wrong with it. */
bool prof_is_profile(const char *operand);

/* Sums PATHS, each an output folder (its newest run), a run's folder, a process's file, a pack, a gmon file
 * or an LD_PROFILE file; with none, the default folder. Damage that leaves something sound gives a warning.
 * Returns NULL if no report can be made. A profile with nothing to show is returned, with `empty` set. */
struct profile *prof_load(struct prof_strings paths, const struct prof_options *options,
                          struct prof_error *err);

/* The same for one file of any kind that is already in memory. NAME stands for its path. */
struct profile *prof_load_bytes(const char *name, const void *bytes, size_t size,
                                const struct prof_options *options, struct prof_error *err);

/* Takes a snapshot and builds no model. Returns NULL on failure. */
struct prof_snapshot *prof_snapshot_take(struct prof_strings paths, struct prof_error *err);
void prof_snapshot_free(struct prof_snapshot *snapshot);

#endif
