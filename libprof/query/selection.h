/* libprof/query/selection.h: which functions a report shows, and in what order. Choosing rows changes no
 * figure: shares stay shares of the whole run. */
#ifndef LIBPROF_QUERY_SELECTION_H
#define LIBPROF_QUERY_SELECTION_H

#include "libprof/model/model.h"
#include "libprof/model/options.h"
#include "libprof/util/error.h"

enum sort_key {
	SORT_DEFAULT, /* the best measure of self time that the profile has */
	SORT_CPU_SELF,
	SORT_CPU_CHARGED,
	SORT_CPU_TOTAL,
	SORT_WALL_SELF,
	SORT_WALL_TOTAL,
	SORT_WAITING,
	SORT_BLOCKED_SELF,
	SORT_BLOCKED_TOTAL,
	SORT_CALLS,
	SORT_PER_CALL,
	SORT_MEDIAN,
	SORT_P99,
	SORT_LONGEST,
	SORT_SAMPLES,
	SORT_NAME,
	SORT_LIBRARY,
	SORT_KEYS
};

/* As in --measure. */
extern const char *const measure_names[PROF_MEASURES];

struct sort_column {
	const char *name;   /* as in --sort */
	const char *phrase; /* follows "by" in a heading */
};

extern const struct sort_column sort_columns[SORT_KEYS];

/* All zeros selects every function of the selected libraries. */
struct selection_rules {
	struct prof_strings focus, ignore; /* patterns that pattern_check() has passed */
	double min_percent;
	size_t top; /* 0 for no limit */
	enum sort_key sort;
	bool reverse;
	enum prof_measure measure;
};

struct selection {
	const struct profile *profile;
	uint32_t *functions; /* in order */
	uint32_t count;      /* after --top */
	uint32_t matching;   /* before it; `functions` holds all of these */
	bool *kept;          /* by function: it is among the first `count` */
	bool *named;         /* by function: --focus and --ignore let it pass, whatever its library */
	bool *ignored;       /* by function: --ignore matches it */
	bool narrowed;       /* LIBRARY or a rule has left out a function */
	bool sort_chosen;    /* by the user */
	enum sort_key sort;  /* never SORT_DEFAULT */
	enum sort_key basis; /* what shares are shares of: SORT_CPU_SELF, SORT_WALL_SELF or SORT_CALLS */
	/* A function's part of `whole`: the basis, or SORT_CPU_CHARGED where the runtime's time counts as its
	 * callers'. */
	enum sort_key share;
	enum prof_measure measure; /* of stacks */
	uint64_t whole;            /* that figure over all functions of the profile */
};

/* Whether PROFILE has the stacks that MEASURE needs. If not, fills ERR. */
bool measure_check(const struct profile *profile, enum prof_measure measure, struct prof_error *err);

struct selection *selection_new(const struct profile *profile, const struct selection_rules *rules);
void selection_free(struct selection *selection);

/* Whether LIBRARY, --focus and --ignore let FUNCTION pass, however small it is. */
bool selection_admits(const struct selection *selection, uint32_t function);

/* Whether it was called, ran or called anything. Others are in a profile only to say why they are not
 * counted. */
bool function_is_active(const struct prof_function *function);

/* Whether FUNCTION waited for longer than the error of that figure. */
bool function_waits(const struct prof_function *function);

/* Returns the matching functions that pass TEST, ordered by KEY unless the user chose an order, to free(). */
uint32_t *selection_ranked_by(const struct selection *selection, enum sort_key key,
                              bool (*test)(const struct prof_function *), uint32_t *count);

/* Orders COUNT FUNCTIONS by KEY. */
void selection_sort(const struct selection *selection, enum sort_key key, uint32_t *functions,
                    uint32_t count);

/* Orders two totals over several functions as the selection would; 0 leaves it to their names. */
int compare_sums(const struct selection *selection, const struct prof_function *a,
                 const struct prof_function *b);

/* For qsort: the larger first. */
int descending(uint64_t a, uint64_t b);

/* Whether ARC leads into or out of a kept function. */
bool selection_has_arc(const struct selection *selection, const struct prof_arc *arc);

/* FUNCTION's figure in a column; 0 if it is not known or the column holds text. */
uint64_t sort_value(const struct prof_function *function, enum sort_key key);

/* The mean wall time of a call from outside the function. */
struct prof_time time_per_call(const struct prof_function *function);

#endif
