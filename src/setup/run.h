/* src/setup/run.h: which run this process belongs to, and where its files go.
 * All but run_start may run on a small stack or in a signal handler. */
#ifndef SRC_SETUP_RUN_H
#define SRC_SETUP_RUN_H

#include "src/setup/sealed-profile.h"

#include <stdbool.h>

struct run {
	const char *host;
	const char *job; /* NULL outside MPI and Slurm */
	int rank;        /* or SP_NO_RANK */
	bool first;      /* this program started the run, or cannot know */
};

extern struct run run;

/* Joins a run or starts one. On failure it has said why. */
bool run_start(void);

/* Creates a new, empty profile for process PID, open for reading and writing, and gives its absolute path.
 * Returns the descriptor, or -errno after saying why. A forked child calls it again. */
int run_create_profile(unsigned pid, const char **path);

/* The path beside PROFILE of a file that belongs to this host, or "". It lasts until the next call. */
const char *run_host_file(const char *profile, const char *prefix);

/* The process, or its vfork child, is about to change its directory. */
void run_leaving_directory(void);

/* The profile and its gmon files are complete: moves them to the run's folder if they were made elsewhere. */
void run_deliver(const struct sealed_profile *image);

/* Marks are facts that the processes of a run leave for its first one. */
void run_set_mark(uint32_t key);
bool run_has_mark(uint32_t key);

#endif
