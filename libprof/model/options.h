/* libprof/model/options.h: which part of a recording goes into a profile, and where names are looked for. */
#ifndef LIBPROF_MODEL_OPTIONS_H
#define LIBPROF_MODEL_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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

/* A part of each run, counted from its start. */
struct prof_range {
	bool set;
	uint64_t since_ns, until_ns;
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
	struct prof_range range;
	struct prof_search search;
	bool lines;     /* fill `lines`, and each function's file and line */
	bool unwatched; /* fill each counted library's unwatched_symbols */
	bool split;     /* keep contexts, timelines and shares by thread; memory then follows the threads */
	bool events, calls;    /* fill these in `history` */
	bool profile_only;     /* open no library or debug file: use the names in the profile */
	bool fold_interpreter; /* see profile.interpreter_folded */

	const struct prof_snapshot *since; /* leave out what had happened by then */
	struct prof_snapshot **snapshot;   /* if set, a load that succeeds stores what it read here */

	/* Called often during long work, if set. STEP is a phrase such as "Reading processes"; TOTAL may be
	 * 0. */
	void (*progress)(void *context, const char *step, size_t done, size_t total);
	void *progress_context;
};

#endif
