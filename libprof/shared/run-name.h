/* libprof/shared/run-name.h: the name of a run's folder. Freestanding. libprof/shared/job.h names the runs of
 * clusters. */
#ifndef LIBPROF_SHARED_RUN_NAME_H
#define LIBPROF_SHARED_RUN_NAME_H

#include <stdbool.h>
#include <stdint.h>

enum {
	RUN_NAME_MAX = 128,
	RUN_NAME_SALT_BITS = 26,
	RUN_NAME_MADE_UP_SIZE = sizeof "20240131-235959-3ffffff",
};

/* Followed by a uid, the suffix of the folder beside a run's for processes that may not write there. */
#define RUN_NAME_OTHER_USER "+uid"

/* The time in UTC, so that names sort by age, then SALT's low bits. */
void run_name_make_up(char name[RUN_NAME_MADE_UP_SIZE], uint32_t unix_seconds, uint32_t salt);

/* Whether NAME may be given as SOPROF_RUN. RUN_NAME_RULE says what is. */
bool run_name_is_valid(const char *name);

#define RUN_NAME_RULE "a name of at most 128 bytes with no '/' and no leading '.'"

#endif
