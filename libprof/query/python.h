/* libprof/query/python.h: which of the user's Python code is behind the time. The user's own is any that is
 * not in the standard library or an installed package. */
#ifndef LIBPROF_QUERY_PYTHON_H
#define LIBPROF_QUERY_PYTHON_H

#include "libprof/query/selection.h"

/* The lines of the admitted functions with MIN_PERCENT of the selection's measure, as indexes into
 * python_lines, the one that is charged most first; to free(). */
uint32_t *python_lines_ranked(const struct selection *selection, double min_percent, uint32_t *count);

/* The time of all stacks, which the lines' figures are shares of. */
uint64_t python_whole_ns(const struct profile *profile, enum prof_measure measure);

/* The innermost Python function of the user's own in the stack that ends at CONTEXT, or PROF_NONE. */
uint32_t python_user_of(const struct profile *profile, uint32_t context);

struct python_caller {
	uint32_t function;
	uint64_t cpu_ns, blocked_ns;
};

struct python_callers {
	struct python_caller *at; /* by CPU time; to free() */
	uint32_t count;
	uint64_t cpu_ns; /* of all the admitted native functions, also where no Python called them */
};

/* Shares the time of the admitted native functions, with all that they call, among the Python functions that
 * they ran under: the innermost of the user's own, or with none of those the innermost. */
struct python_callers python_callers_find(const struct selection *selection);

/* Whether the report is asked about the interpreter's own code: a library of it is selected by name, or one
 * of the PATTERNS matches nothing else. */
bool interpreter_is_selected(const struct profile *profile);
bool interpreter_is_named(const struct profile *profile, struct prof_strings patterns);

#endif
