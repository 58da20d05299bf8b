/* libprof/read/runs.h: runs on disk. A run is a folder of *.soprof files inside an output folder. */
#ifndef LIBPROF_READ_RUNS_H
#define LIBPROF_READ_RUNS_H

#include <stddef.h>
#include <stdint.h>

#include "libprof/util/error.h"

struct prof_run {
	char *path;
	char *command;   /* of its first process; "" if not known */
	char ending[64]; /* of that process, in words */
	uint64_t start_unix_ns, elapsed_ns;
	uint64_t cpu_ns; /* the kernel's figure */
	uint64_t bytes;  /* on disk */
	uint32_t processes, running, ranks;
};

struct prof_runs {
	struct prof_run *at; /* oldest first */
	size_t count;
};

/* Lists the runs in FOLDER, or FOLDER itself if it is one, from the start of each file. Fails if there is
 * none. */
bool prof_list_runs(const char *folder, struct prof_runs *runs, struct prof_error *err);
void prof_runs_free(struct prof_runs *runs);

/* Returns PATH if it is a file or a run, else its newest run, as a string to free(); NULL on failure. Use it
 * to stay with one run over several loads. */
char *prof_resolve_run(const char *path, struct prof_error *err);

struct prof_collected {
	size_t copied;  /* files moved into the output folder */
	size_t running; /* files left alone, because their process still runs */
};

/* Moves into the output folder FOLDER what killed processes left for it on this machine's own disk. */
bool prof_collect(const char *folder, struct prof_collected *result, struct prof_error *err);

#endif
