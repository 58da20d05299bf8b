/* libprof/query/annotation.h: a function's CPU time by source line. */
#ifndef LIBPROF_QUERY_ANNOTATION_H
#define LIBPROF_QUERY_ANNOTATION_H

#include "libprof/model/model.h"

/* The time at one line, with that of the code that was inlined there. */
struct spot {
	const char *file;
	uint32_t line;
	uint64_t cpu_ns; /* with the runtime that it called */
};

struct annotation {
	struct spot *spots; /* by file, the main one first, then by line, which may repeat; to free() */
	size_t count;
	const char *main_file;
	uint64_t cpu_ns, lineless_ns;
	uint64_t runtime_ns; /* a part of cpu_ns */
	bool is_python;      /* its times then include all that it called */
	const struct prof_library *library;
};

struct annotation annotate_function(const struct profile *profile, uint32_t index);

/* A function that the compiler inlined everywhere is known only to the lines. `library` is NULL if no sample
 * fell in one with NAME in its name. */
struct annotation annotate_inlined(const struct profile *profile, const char *name);

/* Whether any did. */
bool was_inlined(const struct profile *profile, const char *name);

#endif
