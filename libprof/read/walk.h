/* libprof/read/walk.h: goes through the processes that PROFILE operands name, with one in memory at a time.
 */
#ifndef LIBPROF_READ_WALK_H
#define LIBPROF_READ_WALK_H

#include "libprof/read/load.h"
#include "libprof/read/recording.h"

/* Those who walk embed this first in their own state. All functions but `process` may be NULL. */
struct walk {
	const struct prof_options *options; /* for progress */
	struct prof_error *err;
	size_t processes; /* visited so far */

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

/* With no PATHS, the default folder. Fails if an operand yields nothing. */
bool walk_paths(struct walk *w, struct prof_strings paths);

/* The same for the bytes of one file, in R. */
bool walk_file(struct walk *w, const char *path, struct recording *r);

#endif
