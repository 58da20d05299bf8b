/* libprof/query/diff.h: compares two profiles function by function, and tells change from noise. Functions
 * are matched by library and name, so addresses may differ; the compiler's clones count with their original.
 */
#ifndef LIBPROF_QUERY_DIFF_H
#define LIBPROF_QUERY_DIFF_H

#include "libprof/query/selection.h"

enum diff_verdict {
	DIFF_SAME, /* within the noise */
	DIFF_SLOWER,
	DIFF_FASTER,
};

enum diff_measure {
	DIFF_BY_CPU,     /* self time from samples */
	DIFF_BY_WALL,    /* self time from timed calls */
	DIFF_BY_CHARGED, /* CPU time with that of the runtime that it called */
	DIFF_BY_BLOCKED, /* self time from waits */
	DIFF_MEASURES
};

/* A function in one of the two profiles; all zeros if it is not there. */
struct diff_side {
	bool present;
	enum prof_counted counted;
	uint64_t calls;
	uint64_t cpu_self_ns, cpu_charged_ns, cpu_total_ns;
	uint64_t blocked_self_ns;
	uint64_t idle_ns,
	        dependent_ns; /* parts of that: idle waits, and other waits for someone else's work */
	struct prof_time wall_self, wall_total;
};

struct diff_row {
	const char *library, *name, *short_name;
	const char *symbol;   /* or NULL */
	const char *file;     /* of a Python function, else NULL */
	uint32_t new_library; /* its library's index in the new profile, or PROF_NONE */
	struct diff_side before, after;

	/* The comparison, by whichever measure speaks more clearly. */
	enum diff_measure measure;
	uint64_t before_ns, after_ns;
	int64_t change_ns;
	uint64_t noise_ns;     /* a change up to this size means nothing */
	double change_percent; /* of before_ns; for a function that had no time, of the whole old run */
	enum diff_verdict verdict;
	bool fails; /* it is slower by more than --fail-above */
};

struct diff {
	const struct profile *before, *after;
	struct diff_row *rows; /* real changes first, slower before faster, the largest first */
	uint32_t row_count;
	struct diff_row total;           /* the selected functions together */
	struct diff_row *library_totals; /* the same for each library of the new profile; they never fail */
	bool has_time;                   /* both profiles measured some selected function in the same way */
	double fail_above;               /* in percent; negative if there is no gate */
	bool failed;                     /* the total or a row fails */
	char **warnings;                 /* why the two profiles may not be comparable */
	uint32_t warning_count;
};

/* Compares the functions that RULES' patterns and each profile's LIBRARY select. The profiles must outlive
 * the result. */
struct diff *diff_new(const struct profile *before, const struct profile *after,
                      const struct selection_rules *rules, double fail_above);
void diff_free(struct diff *diff);

/* The row to blame for a failed gate: the first that fails, else the total. */
const struct diff_row *diff_worst(const struct diff *diff);

/* As in the JSON: "cpu_self". And for people: "CPU". */
const char *diff_measure_name(enum diff_measure measure);
const char *diff_measure_word(enum diff_measure measure);

/* "same", "slower" or "faster". */
const char *diff_verdict_name(enum diff_verdict verdict);

/* The verdict for people: a large change that is within the noise is "unsure", not "same". */
const char *diff_verdict_word(const struct diff_row *row);

#endif
