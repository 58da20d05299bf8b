/* libprof/query/groups.h: totals over the functions of a library, a class or a namespace. */
#ifndef LIBPROF_QUERY_GROUPS_H
#define LIBPROF_QUERY_GROUPS_H

#include "libprof/query/selection.h"

/* A symbol does not tell a class from a namespace. A function's class is its scope, which is also a Rust type
 * or a Fortran module, and its namespace is all of that before the first "::". */
enum grouping {
	GROUP_BY_LIBRARY,
	GROUP_BY_CLASS,
	GROUP_BY_NAMESPACE,
	GROUPINGS
};

extern const char *const grouping_names[GROUPINGS];

struct group {
	char *name;
	uint32_t functions;
	uint32_t callable; /* those that are not PLT entries or split-off parts */
	/* The sums of calls, samples and the self times. In cpu_total_ns a stack counts once, however many
	 * of the group's functions it holds. */
	struct prof_function sum;
};

struct groups {
	struct group *at; /* in the selection's order, as far as that applies to totals */
	uint32_t count;
};

/* Groups the functions that SELECTION's library and patterns let pass. */
struct groups groups_make(const struct selection *selection, enum grouping grouping);
void groups_free(struct groups *groups);

/* A library's totals, in the form of a group's. */
struct prof_function library_sum(const struct prof_library *library);

/* Its part of the selection's whole. */
uint64_t library_weight(const struct selection *selection, const struct prof_library *library);

/* The selected libraries that did anything, in the selection's order. Returns an array to free(). */
uint32_t *libraries_ranked(const struct selection *selection, uint32_t *count);

#endif
