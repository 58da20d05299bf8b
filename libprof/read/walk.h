/* libprof/read/walk.h: goes through the processes that PROFILE operands name, with one in memory at a time.
 */
#ifndef LIBPROF_READ_WALK_H
#define LIBPROF_READ_WALK_H

#include "libprof/read/load.h"
#include "libprof/read/recording.h"

/* The part of a run that is to be reported. */
struct run_part {
	struct prof_range range;
	uint64_t window_unix_ns;        /* when a window on the running program began, or 0 */
	const struct recording *before; /* a process as it was then, or NULL */
};

/* Those who walk embed this first in their own state. All functions but `process` may be NULL. */
struct walk {
	const struct prof_options *options; /* for progress */
	struct prof_error *err;
	size_t processes;       /* visited so far */
	struct run_part packed; /* what a pack says of the run and the process that are being visited */

	/* The processes that follow are one run, sorted by rank. */
	void (*run)(struct walk *w, const char *path, uint64_t start_unix_ns);
	/* R is indexed. To keep it, copy the structure and zero the original. */
	void (*process)(struct walk *w, const char *path, struct recording *r);
	/* A file of the run cannot be read, though others can. */
	void (*unreadable)(struct walk *w, const char *message);
	/* A pack gives the symbol of a function that a process before it mentions. */
	void (*name)(struct walk *w, const struct prof_library *library, uint64_t address,
	             const char *symbol);
	/* A gmon or LD_PROFILE file; refused if this is NULL. */
	bool (*legacy)(struct walk *w, const char *path, const void *bytes, size_t size);
};

/* What the options and a pack together choose of the run, and of its process R unless that is NULL. */
struct run_part walk_part(const struct walk *w, const struct recording *r);

/* Whether R's process had ended before the window began. */
bool walk_had_ended(const struct run_part *part, const struct recording *r);

/* With no PATHS, the default folder. Fails if an operand yields nothing. */
bool walk_paths(struct walk *w, struct prof_strings paths);

/* The same for the bytes of one file, in R. */
bool walk_file(struct walk *w, const char *path, struct recording *r);

#endif
