/* libprof/model/store.h: what libprof keeps beside a profile while it is built. Not for views. */
#ifndef LIBPROF_MODEL_STORE_H
#define LIBPROF_MODEL_STORE_H

#include "libprof/model/builder.h"
#include "libprof/model/estimate.h"
#include "libprof/model/tree.h"
#include "libprof/util/pool.h"

/* The timed calls of one function, in one thread or in all. */
struct call_times {
	struct estimate total;
	double recursive_ns;
	struct estimate children; /* its counted callees */

	/* Only from format 2 on. */
	bool has_stacks;
	bool above_untimed; /* stacks show it above a counted function that was not always timed */
	struct stack_time stack_total, stack_self;
	uint64_t life_ns; /* of the threads that called it; in format 1 too */
};

struct arc_sums {
	struct estimate time;
	bool has_stacks;
	struct stack_time stacks;
};

struct function_sums {
	struct call_times times;
	struct duration_histogram *histogram;
	bool watched;                /* some source saw every call */
	enum sp_scope watched_scope; /* the narrowest under which one did */
	uint64_t off_cpu_ns;         /* the most that it can have waited, going by its threads */
	uint64_t cpu_recorder_ns;    /* the part of cpu_total_ns that is soprof's own */
};

struct library_sums {
	enum sp_scope scope;        /* the narrowest under which it was chosen */
	const char *inexact_reason; /* why none of its counts is exact, or NULL */
};

/* CPU time at one hotspot in a library's unbounded code. */
struct unbounded_samples {
	uint32_t thread; /* as in the contexts */
	uint32_t hotspot;
	uint64_t cpu_ns;
};

struct prof_store {
	struct pool pool;
	struct index_map libraries, functions, names, arcs, contexts, hotspots, timelines, waits, ios,
	        warnings;

	struct index_map foreign, python_lines;

	/* Parallel to the profile's arrays. */
	struct library_sums *library_sums;
	struct function_sums *function_sums;
	struct arc_sums *arc_sums;

	struct unbounded_samples *unbounded;
	uint32_t unbounded_count;
	struct index_map unbounded_index;

	struct ranks *ranks;
	struct tree tree;           /* of the contexts, once they are complete */
	const char *inexact_reason; /* why no count at all is exact, or NULL */
	bool partly_unsampled; /* some process took no samples, so wall and CPU time cannot be compared */
	uint32_t unsampled_processes, processes_without_waits;
	uint64_t run_ns;       /* the length of the longest run, however it was cut */
	uint32_t filtered_out; /* threads and processes */
	uint32_t warnings_left_out;
	const char *unrecorded; /* the first warning about a child that left no profile, or NULL */
	uint32_t unrecorded_count;
	uint64_t checked_cpu_ns, checked_kernel_ns; /* of the processes that have both figures */
};

/* Each finds or adds an item. */
uint32_t prof_add_arc(struct profile *p, uint32_t caller, uint32_t callee, bool tail_call);
uint32_t prof_add_context(struct profile *p, uint32_t thread, uint32_t parent, uint32_t function, bool cut);
uint32_t prof_add_hotspot(struct profile *p, uint32_t function, uint64_t address);
uint32_t prof_add_wait(struct profile *p, uint32_t context, enum sp_wait_kind kind);
uint32_t prof_add_io(struct profile *p, const char *path, enum sp_file_kind kind, uint32_t function);

/* FILE is NULL for generated code. */
uint32_t prof_add_foreign(struct profile *p, enum prof_language language, const char *name, const char *file,
                          uint32_t line);
uint32_t prof_add_interpreter(struct profile *p);

/* PROF_NONE if there is none. LIBRARY is as for prof_add_library. */
uint32_t prof_find_function(struct profile *p, const struct prof_library *library, uint64_t address);
uint32_t prof_find_context(const struct profile *p, uint32_t thread, uint32_t parent, uint32_t function,
                           bool cut);
uint32_t prof_find_arc(const struct profile *p, uint32_t caller, uint32_t callee, bool tail_call);

/* A stack does not show whether a call was a tail call, so it joins whichever arc there is. */
uint32_t prof_arc_into(const struct profile *p, const struct prof_context *node);

const char *prof_intern_format(struct profile *p, const char *format, ...)
        __attribute__((format(printf, 2, 3)));

static inline bool prof_in_recorder(const struct profile *p, uint32_t function)
{
	return p->libraries[p->functions[function].library].flags & SP_LIBRARY_RECORDER;
}

/* The nearest ancestor of NODE, one of NODES, that is no Python function; or NULL. */
static inline const struct prof_context *
prof_native_caller(const struct profile *p, const struct prof_context *nodes, const struct prof_context *node)
{
	do
		node = node->parent == PROF_NONE ? NULL : &nodes[node->parent];
	while (node && p->functions[node->function].language == PROF_PYTHON);
	return node;
}

static inline void prof_progress(const struct prof_options *options, const char *step, size_t done,
                                 size_t total)
{
	if (options->progress)
		options->progress(options->progress_context, step, done, total);
}

#endif
