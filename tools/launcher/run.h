/* tools/launcher/run.h: the run that the program joins, and what only its parent can add to it. */
#ifndef TOOLS_LAUNCHER_RUN_H
#define TOOLS_LAUNCHER_RUN_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct run {
	char *output; /* the output folder, as the user gave it */
	char *folder; /* the run's, inside it; NULL if only the recorder can name the run */
	int rank;     /* or SP_NO_RANK */
	uint64_t start_unix_ns;
};

/* Chooses the run and hands it on in SOPROF_OUTPUT and SOPROF_RUN. Exits if the user's name for it is unfit.
 */
struct run run_choose(void);
void run_free(struct run *run);

/* Whether any process got as far as making the run's folder. */
bool run_has_begun(const struct run *run);

/* Whether files of the run are on this machine's own disk, for `soprof-report --collect`. */
bool run_is_staged(const struct run *run);

/* Leaves CAUSE in place of profiles, so that a report does not take an older run for this one. */
void run_note_refusal(const struct run *run, const char *cause);

/* Writes into the last profile of the launcher's child PID that SIGNAL has just ended it. */
void run_note_signal(const struct run *run, pid_t pid, int signal);

#endif
