/* libprof/util/staged.h: finds a run's files on this machine's own disk; see libprof/shared/staging.h. */
#ifndef LIBPROF_UTIL_STAGED_H
#define LIBPROF_UTIL_STAGED_H

enum {
	STAGED_PLACES_MAX = 3
};

/* Fills PLACES, each to free(), with the staging places of the run's folder RUN that exist and are the user's
 * own. Returns their number. */
int staged_places(const char *run, char *places[STAGED_PLACES_MAX]);

#endif
