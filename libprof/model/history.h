/* libprof/model/history.h: when things happened. Times here count from the run's start, even in a profile
 * that holds only a part of the run; several runs lie end to end. */
#ifndef LIBPROF_MODEL_HISTORY_H
#define LIBPROF_MODEL_HISTORY_H

#include <stdbool.h>
#include <stdint.h>

/* A stretch of one thread's time with one stack: a sample, or a wait. */
struct prof_event {
	uint32_t thread;
	uint32_t context; /* the innermost node */
	uint32_t wait;    /* an index into profile.waits, or PROF_NONE for CPU time */
	bool open;        /* a wait that had not ended when last seen */
	bool estimated;   /* it stands for others too, or the kernel was not asked whether it slept */
	uint64_t start_ns,
	        end_ns; /* the start is a guess, except for a wait that is longer than the resolution */
	/* The CPU or blocked time that it stands for. One that is shorter than the resolution also stands for
	 * others like it. To cut a range out, share this out evenly from start_ns to end_ns. */
	uint64_t ns;
};

/* One long call of a counted function. */
struct prof_call {
	uint32_t function;
	uint32_t caller; /* PROF_NONE if it is not known */
	uint32_t thread;
	uint32_t tid; /* the thread's own, even if it shares its record with others */
	uint64_t start_ns, wall_ns;
	uint64_t error_ns; /* of its start and its length; 0 if it was timed */
	uint64_t blocked_ns;
	bool blocked_known;
	bool open; /* in progress when last seen: wall_ns is its time so far */
};

struct prof_history {
	const char *missing; /* why some process has none, and what to do; or NULL */

	/* Set if the profile was cut to a range or a window. */
	bool ranged;                 /* by time: counts, files and measured wall times are then not known */
	uint64_t since_ns, until_ns; /* since_ns is where the profile's other times count from */

	uint64_t resolution_ns; /* every wait this long is an event of its own. 0 if there is no event */
	uint64_t call_floor_ns; /* of shorter calls, `calls` has only each function's few longest */
	uint64_t sighting_ns;   /* an untimed call this long is in two stacks, and so in `calls` */

	struct prof_event *events; /* only if asked for. By thread, then by start */
	struct prof_call *calls;   /* only if asked for. Longest first */
	uint32_t event_count, call_count;
};

/* Thins EVENTS, in the order above, until each stands for RESOLUTION_NS or more. Returns how many are left.
 */
uint32_t history_thin(struct prof_event *events, uint32_t count, uint64_t resolution_ns);

/* For readers: keeps the memory bounded after each process, and puts the calls in order after the last. */
void history_limit(struct prof_history *history);
void history_sort_calls(struct prof_history *history);

#endif
