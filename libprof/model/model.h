/* libprof/model/model.h: a profile in memory. Every reader fills it (builder.h) and every view reads only it.
 *
 * Items refer to each other by index, or PROF_NONE. Arrays are in no order unless one is stated. Times are in
 * nanoseconds and addresses are link-time ones. Strings belong to the profile, are never NULL unless that is
 * stated, and may hold any bytes: views escape them. */
#ifndef LIBPROF_MODEL_MODEL_H
#define LIBPROF_MODEL_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "libprof/model/history.h"
#include "libprof/shared/format.h"

#define PROF_NONE UINT32_MAX

enum {
	PROF_TIMELINE_BUCKETS = 128,
};

/* A wall time. One that is not known was never measured: show a blank or null, not 0. */
struct prof_time {
	uint64_t ns;
	uint64_t error_ns; /* the truth is within this much either way */
	bool known;
	bool estimated;
};

/* What stacks are weighed by. */
enum prof_measure {
	PROF_MEASURE_CPU,
	PROF_MEASURE_BLOCKED,
	PROF_MEASURE_WALL, /* both, and the time without a core */
	PROF_MEASURES
};

/* How the life of one thread or several divides: the three states add up to it. */
struct prof_states {
	bool known;
	bool no_core_known; /* else part of that time counts as blocked */
	uint64_t life_ns;
	uint64_t running_ns; /* the kernel's figure, not the samples' */
	uint64_t no_core_ns; /* ready to run, with no core free */
	uint64_t blocked_ns;
	uint64_t unseen_ns; /* the part of blocked_ns that has no stack, such as page faults */
	uint64_t idle_ns;   /* the part of it in idle waits */
};

enum prof_counted {
	PROF_COUNTED_NONE,    /* not watched: `calls` means nothing */
	PROF_COUNTED_PARTIAL, /* some routes into the function are not watched */
	PROF_COUNTED_EXACT,
};

/* Where a library's names beyond the profile's own, and its lines, could come from. */
enum prof_symbols {
	PROF_SYMBOLS_NOT_NEEDED,  /* nothing was looked for */
	PROF_SYMBOLS_MISSING,     /* neither the file nor debug data is here */
	PROF_SYMBOLS_OTHER_BUILD, /* the file here is another build, and was not used */
	PROF_SYMBOLS_STRIPPED,    /* the right file, with exported names only */
	PROF_SYMBOLS_FULL,        /* a symbol table, from the file or its debug data */
};

/* One build of one file, in however many processes and namespaces it was loaded. */
struct prof_library {
	const char *name;     /* the soname; if another has the same, the end of its path or "soname@build" */
	const char *soname;   /* else the file's name */
	const char *path;     /* where it was recorded */
	const char *build_id; /* in hex, or "" */
	uint64_t code_start, code_end;
	uint64_t file_size;
	int64_t file_mtime;
	unsigned flags; /* enum sp_library_flag, over all processes */
	bool selected;  /* it matches the LIBRARY asked for; true for all if none was */
	enum prof_symbols symbols;
	bool has_lines;    /* line data was asked for and found */
	uint32_t nameless; /* functions in the profile that have no symbol */
	/* If asked for: the functions in its symbol table whose calls were not, or may not have been,
	 * watched. */
	const char **unwatched_symbols;
	uint32_t unwatched_count;

	uint64_t calls;             /* of its functions */
	uint64_t entries;           /* those that came from another library */
	struct prof_time wall_self; /* the sum over its functions */
	uint64_t cpu_self_ns;
	uint64_t cpu_total_ns;                    /* with any of its functions on the stack */
	uint64_t cpu_charged_ns, blocked_self_ns; /* the sums over its functions */
	uint64_t blocked_total_ns;

	/* Coverage. */
	uint32_t patched;      /* functions counted exactly, called or not */
	uint32_t unpatched;    /* functions whose entry was to be patched and was not */
	uint64_t cpu_exact_ns; /* the part of cpu_self_ns in functions that are counted exactly */
};

/* One figure over the ranks of a job; a rank that never met the function counts as 0. */
struct prof_spread {
	uint64_t min, mean, max;
	int32_t min_rank, max_rank;
};

struct prof_rank_spread {
	struct prof_spread calls, wall_total_ns, cpu_self_ns, cpu_total_ns;
};

/* Of single timed calls. The percentiles come from a histogram whose buckets double in width. */
struct prof_durations {
	bool known;
	uint64_t shortest_ns, median_ns, p90_ns, p99_ns, longest_ns;
};

struct prof_indexes {
	const uint32_t *at;
	uint32_t count;
};

struct prof_name {
	const char *name, *short_name, *scope;
};

enum prof_language {
	PROF_NATIVE,
	PROF_PYTHON,
	PROF_JIT, /* named by a perf map */
};

struct prof_function {
	uint32_t library;
	uint32_t size;
	uint64_t address;
	unsigned flags;              /* enum sp_function_flag */
	enum prof_language language; /* unless it is native, the address is made up */
	bool interpreter;            /* it is part of the Python interpreter */
	bool installed; /* a Python function of the standard library or a package, and not the user's own */

	const char *symbol; /* mangled and unversioned; NULL if it has none */
	const char **aliases;
	uint32_t alias_count;
	const char *id;         /* the symbol, else "libfoo.so.1+0x1130" */
	const char *name;       /* demangled, else "libfoo.so.1+0x1130 (under ns::caller)" */
	const char *short_name; /* the same without return type, template arguments and parameters */
	const char *scope;      /* its class, type, namespace or module, or "" */
	/* None, or all that share this code, the symbol's first. name and short_name then read "a or b". */
	const struct prof_name *merged;
	uint32_t merged_count;
	const char *file; /* where it starts, if it is Python or lines were asked for; else NULL */
	uint32_t line;
	const char *source_place; /* "(train.py:12)" for a Python function with a file, else NULL */

	enum prof_counted counted;
	const char *reason; /* why it is not exact, as a phrase; "" if it is. Equal reasons are one pointer */
	bool patch_failed;  /* its entry was to be patched and was not */
	uint64_t calls;     /* recursive ones included */
	uint64_t self_calls;         /* those that it made itself */
	uint64_t timed_calls;        /* those whose duration was measured */
	uint32_t open_calls;         /* in progress when last seen; their time so far is included */
	struct prof_time wall_total; /* recursion counted once */
	struct prof_time wall_self;  /* less the counted functions that it called */
	uint64_t wall_nested_ns;     /* of the calls that wall_total leaves out as recursive */
	struct prof_durations durations;

	uint64_t samples; /* taken in its own code */
	uint64_t cpu_self_ns, cpu_total_ns;
	/* Time is charged to the innermost function outside the C and C++ runtime, or if there is none to the
	 * innermost. Blocked times are 0 unless profile.has_waits. */
	uint64_t cpu_charged_ns, blocked_self_ns;
	uint64_t blocked_total_ns;
	uint64_t blocked_idle_ns, blocked_dependent_ns; /* of blocked_self_ns: idle; else not in a sleep */
	/* Wall time less CPU time; known where both are. Within error_ns of 0 it is noise. waiting_self
	 * leaves out what counted callees waited, so it points at the function that blocks. */
	struct prof_time waiting, waiting_self;

	uint32_t cycle;
	struct prof_indexes callers, callees; /* of arcs */
	struct prof_rank_spread *ranks;       /* NULL unless the profile has several ranks */
};

/* One for each caller, callee and value of tail_call; seen by counting, in sampled stacks, or both. */
struct prof_arc {
	uint32_t caller, callee;
	bool tail_call;        /* the true caller may be something that `caller` called */
	uint64_t calls;        /* 0 if only samples saw the arc: then its count is not known */
	struct prof_time wall; /* in the callee and below, recursion counted once */
	uint64_t cpu_ns;       /* the same, from samples */
	uint64_t blocked_ns;   /* and from waits */
};

/* Two or more functions that call each other. */
struct prof_cycle {
	struct prof_indexes members;
	uint64_t calls;          /* from outside it */
	uint64_t internal_calls; /* between members */
	struct prof_time wall_total, wall_self;
	uint64_t cpu_self_ns, cpu_total_ns;
};

/* A node of the calling-context tree: a stack that was sampled or waited, or the start of one. A parent comes
 * before its children in the array. Outermost nodes are siblings, starting at profile.first_context. */
struct prof_context {
	uint32_t function;
	uint32_t parent, first_child, next_sibling;
	uint32_t thread; /* PROF_NONE unless the profile is split */
	bool cut;        /* on an outermost node: the stack did not reach its thread's start */
	uint32_t
	        charged; /* the node, this one or an ancestor, whose function its self times are charged to */
	uint64_t self_ns, total_ns; /* CPU time */
	uint64_t blocked_self_ns, blocked_total_ns;
	uint64_t no_core_self_ns, no_core_total_ns; /* its thread's, shared out by CPU time */
};

/* The waits of one kind with one stack. */
struct prof_wait {
	uint32_t context; /* the innermost node, which names the thread if the profile is split */
	enum sp_wait_kind kind;
	bool on_mutex;  /* or another lock that someone holds, as against a condition, a join or a barrier */
	bool estimated; /* the kernel was asked about only some of the calls */
	bool at_least;  /* one had not ended when its process died, at a moment that is not known */
	uint32_t threads; /* that waited so */
	uint64_t count;   /* open ones included */
	uint64_t open;    /* those that had not ended when last seen */
	uint64_t blocked_ns;
	uint64_t idle_ns; /* the part in which the thread had nothing to do, or only joined another */
};

/* The reads and writes of one file that are charged to one function. */
struct prof_io {
	const char *path; /* or a name for a pipe, a socket or the pool of the rest */
	enum sp_file_kind kind;
	uint32_t function;
	uint64_t reads, writes; /* system calls */
	uint64_t bytes_read, bytes_written;
	uint64_t wall_ns;
};

/* Samples at one instruction. */
struct prof_hotspot {
	uint32_t function;
	uint32_t line; /* an index into lines, if they were asked for */
	uint64_t address;
	uint64_t samples, cpu_ns;
	uint64_t runtime_samples, runtime_ns; /* in the runtime that was called from here */
};

/* A function that was inlined, and the place that called it. */
struct prof_inlined {
	const char *name;
	const char *call_file; /* NULL if not known */
	uint32_t call_line;
};

/* Samples at one source line of one function, reached through one chain of inlined calls. */
struct prof_line {
	uint32_t function;
	const char *file; /* as compiled, made absolute if possible; NULL for the code that has no line */
	uint32_t line;
	const struct prof_inlined *inlined; /* innermost first: `file` and `line` lie in inlined[0] */
	uint32_t inlined_count;
	uint64_t samples, cpu_ns;
	uint64_t runtime_samples, runtime_ns; /* as for a hotspot */
};

/* The stacks that held one line of a Python function. Both figures are by enum prof_measure. */
struct prof_python_line {
	uint32_t function;
	uint32_t line; /* 0 for instructions that have none */
	uint64_t total_ns[PROF_MEASURES];
	/* The part in which it was the innermost line of the user's own, or with none of those the innermost.
	 */
	uint64_t charged_ns[PROF_MEASURES];
};

struct prof_thread {
	uint32_t process;
	uint32_t tid;
	uint32_t threads; /* more than 1 if it stands for many short-lived ones */
	const char *name;
	uint64_t start_ns, end_ns;   /* since the profile's start; end_ns is the last sign of life */
	uint64_t user_ns, system_ns; /* the kernel's figures */
	uint64_t cpu_ns, samples;    /* from samples */
	uint64_t calls;
	uint32_t hottest; /* the function with the most CPU self time, else the most calls, or PROF_NONE */
	struct prof_states states;
};

struct prof_process {
	const char *path; /* of its profile */
	const char *command, *host, *job;
	const char *title; /* its own, or the command cut down to what tells it from others of its program */
	uint32_t pid, parent_pid;
	int32_t rank; /* or SP_NO_RANK */
	bool forked;
	bool running;
	enum sp_end end;
	int32_t end_code;
	const char *ending; /* in words: "exited with status 0", "still running" */
	uint64_t start_ns;  /* since the profile's start */
	uint64_t elapsed_ns;
	uint64_t user_ns, system_ns; /* the kernel's figures */
	uint64_t cpu_ns, samples;    /* from samples */
	uint64_t calls;
	uint32_t first_thread, thread_count;
	bool end_is_known;         /* else elapsed_ns reaches only to its last sign of life */
	struct prof_states states; /* of its threads */
};

/* One thread's part of a function's figures. Its CPU time is in the contexts. */
struct prof_function_share {
	uint32_t thread, function;
	uint64_t calls;
	struct prof_time wall_total, wall_self;
};

/* One thread's part of a counted arc. */
struct prof_arc_share {
	uint32_t thread, arc;
	uint64_t calls;
	struct prof_time wall;
};

/* CPU time in one library over time. Bucket i starts i * profile.bucket_ns after the profile's start. */
struct prof_timeline {
	uint32_t thread; /* PROF_NONE, for all together, unless the profile is split */
	uint32_t library;
	uint64_t cpu_ns[PROF_TIMELINE_BUCKETS];
};

/* The kinds of file that were read. */
enum prof_source {
	PROF_SOURCE_SOPROF = 1 << 0,
	PROF_SOURCE_LD_PROFILE = 1 << 1,
	PROF_SOURCE_GMON = 1 << 2,
};

/* Why the selected libraries have no call and no sample. */
enum prof_empty {
	PROF_NOT_EMPTY,
	PROF_EMPTY_NOT_LOADED, /* no library matches LIBRARY */
	PROF_EMPTY_NOT_CALLED,
	PROF_EMPTY_EXCLUDED, /* by a setting, or by default */
	PROF_EMPTY_FILTERED, /* by thread, pid or rank */
	PROF_EMPTY_IDLE,     /* nothing happened since the snapshot */
};

struct profile {
	const char *path;                             /* the first run or file that was read */
	const char *command;                          /* of the first process; "" if not known */
	const char *libs_setting, *functions_setting; /* SOPROF_LIBS and SOPROF_FUNCTIONS, or "" */
	unsigned sources;                             /* enum prof_source */
	uint16_t machine;                             /* ELF's e_machine */
	enum sp_scope scope;                          /* the narrowest of any process */
	enum sp_timing timing;                        /* the fullest of any process */
	uint32_t runs;                                /* that were summed */
	uint32_t ranks;                               /* 0 outside an MPI or Slurm job */
	uint32_t running;                             /* processes that still are */
	bool callers_sampled;   /* some calls were counted without their callers, and are on no arc */
	bool has_runtime_calls; /* hotspots and lines tell where the runtime was called */
	bool split;             /* by thread, as asked for in prof_options */
	bool windowed;          /* it holds only a part of the run's time: see `history` */
	/* False for gmon and LD_PROFILE files. Contexts are then one frame deep, and the CPU totals of
	 * functions and arcs are shared out by call count, as gprof does. */
	bool has_stacks;
	bool has_python; /* some stack holds a Python function */
	/* No stack holds the interpreter's functions: their time is that of the Python function directly
	 * outside, or else of one named "<interpreter>". Those with counted calls keep a row, which views
	 * leave out. */
	bool interpreter_folded;
	/* Whether system calls were watched in any process. If not, blocked times, waits and files are not
	 * known, and no_waits_reason says why and what to do. */
	bool has_waits;
	const char *no_waits_reason;

	uint64_t start_unix_ns;
	uint64_t elapsed_ns;         /* from the first start to the last sign of life, summed over runs */
	uint64_t sample_period_ns;   /* 0 if nothing was set to sample: then no CPU time is known */
	uint64_t user_ns, system_ns; /* the kernel's figures */
	uint64_t cpu_ns, samples;    /* from samples, in all libraries */
	uint64_t cpu_cut_ns;         /* the part whose stacks were cut short */
	uint64_t cpu_guessed_ns;  /* the part whose stacks were followed through code without unwind data */
	uint64_t cpu_recorder_ns; /* the part in soprof's own code */
	uint64_t calls;
	struct prof_states states;    /* of all threads */
	uint64_t thread_time_ns;      /* their lives together, also where the states are not known: no time is
	                                 longer */
	uint64_t lost[SP_LOSS_KINDS]; /* each kind also has a warning */

	enum prof_empty empty;
	const char *empty_message; /* the cause and the next step; "" if it is not empty */

	struct prof_library *libraries;
	struct prof_function *functions;
	struct prof_arc *arcs;
	struct prof_cycle *cycles;
	struct prof_context *contexts;
	struct prof_hotspot *hotspots;
	struct prof_line *lines; /* only if asked for */
	struct prof_python_line *python_lines;
	struct prof_process *processes;
	struct prof_thread *threads;                 /* a process's are adjacent */
	struct prof_function_share *function_shares; /* only if split */
	struct prof_arc_share *arc_shares;           /* only if split */
	struct prof_timeline *timelines;
	struct prof_wait *waits;
	struct prof_io *ios;
	const char **warnings; /* sentences with no final stop, each once */
	uint32_t library_count, function_count, arc_count, cycle_count, context_count, hotspot_count,
	        line_count, process_count, thread_count, function_share_count, arc_share_count,
	        timeline_count, wait_count, io_count, warning_count;

	uint32_t python_line_count;
	uint32_t first_context;
	uint32_t bucket_count; /* timeline buckets in use */
	uint64_t bucket_ns;

	struct prof_history history;

	struct prof_store *store; /* private to libprof */
};

void prof_free(struct profile *profile);

/* The function's own name, whatever it was merged with. */
struct prof_name prof_own_name(const struct prof_function *function);

/* "a or b or 5 more", each once, to free(). IN_FULL has room for more of them. */
char *prof_join_names(const char *const *names, uint32_t count, bool in_full);

/* "exact", "partial" or "none". */
const char *prof_counted_name(enum prof_counted counted);

/* "native", "python" or "jit". */
const char *prof_language_name(enum prof_language language);

/* Whether it is SP_GIL_FUNCTION. */
bool prof_is_gil(const struct prof_function *function);

/* The end of PATH that names a Python module: "train.py", or "json/__init__.py". */
const char *prof_module_file(const char *path);

/* "lock", "sleep" and so on. */
const char *prof_wait_kind_name(enum sp_wait_kind kind);

/* A node's own time by MEASURE, and that with its descendants'. */
uint64_t prof_context_self(const struct prof_context *node, enum prof_measure measure);
uint64_t prof_context_total(const struct prof_context *node, enum prof_measure measure);

/* Whether FUNCTION belongs to the C or C++ runtime, or to soprof. */
static inline bool prof_in_runtime(const struct profile *profile, uint32_t function)
{
	return profile->libraries[profile->functions[function].library].flags &
	       (SP_LIBRARY_RUNTIME | SP_LIBRARY_RECORDER);
}

/* Adds the figures and marks of PART to SUM. */
void prof_wait_add(struct prof_wait *sum, const struct prof_wait *part);

/* Adds PART to SUM, if it is known. */
void prof_states_add(struct prof_states *sum, const struct prof_states *part);

/* Whether an estimate is smaller than its error, so that only their sum, an upper bound, is worth showing. */
static inline bool prof_time_is_bound(struct prof_time time)
{
	return time.estimated && time.error_ns > time.ns;
}

/* Adds PART to SUM, errors too. The sum is known if either is. */
void prof_time_add(struct prof_time *sum, struct prof_time part);

/* Narrows TIME so that neither it nor its bound exceeds MOST_NS. */
struct prof_time prof_time_within(struct prof_time time, uint64_t most_ns);

/* How far CPU_NS, a figure from this profile's samples, may be from the truth by chance. */
uint64_t prof_cpu_error_ns(const struct profile *profile, uint64_t cpu_ns);

#endif
