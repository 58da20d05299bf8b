/* libprof/shared/match.h: matches names as people type them. Freestanding, with no state and little stack. */
#ifndef LIBPROF_SHARED_MATCH_H
#define LIBPROF_SHARED_MATCH_H

#include <stdbool.h>
#include <stddef.h>

enum {
	MATCH_CLOSEST = 3
};

/* A glob with *, ?, [set] and \. It need not end in a NUL. */
struct match_pattern {
	const char *text;
	size_t length;
	bool excludes; /* it had a leading '-' in its list */
};

/* All of TEXT as one pattern. */
struct match_pattern match_pattern_of(const char *text);

/* Takes the next pattern off a comma-separated LIST, which may be NULL. Skips spaces and empty items. */
bool match_next(const char **list, struct match_pattern *pattern);

/* Whether PATTERN matches all of TEXT. */
bool match_glob(const struct match_pattern *pattern, const char *text);

/* Whether PATTERN names the library with the soname NAME at PATH, either of which may be NULL.
 * "lib" may be left out, and so may all from a dot or a "-VERSION" on. A pattern with a slash is a path, a
 * path's last parts if it is relative, or a folder if it ends in the slash. */
bool match_library(const struct match_pattern *pattern, const char *name, const char *path);

/* The dynamic loader or the vDSO. */
bool match_is_loader(const char *name);

/* Those, or a part of the C or C++ runtime. PATH may be NULL. */
bool match_is_runtime(const char *name, const char *path);

/* The library names nearest to a pattern, nearest first. Set `pattern`, zero the rest, offer each name. */
struct match_closest {
	struct match_pattern pattern;
	size_t count;
	const char *names[MATCH_CLOSEST]; /* borrowed */
	unsigned distances[MATCH_CLOSEST];
};

void match_offer(struct match_closest *closest, const char *name);

#endif
