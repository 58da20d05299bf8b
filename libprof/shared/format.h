/* libprof/shared/format.h: the layout of one process's profile, a *.soprof file. Freestanding: the recorder
 * writes these structures in place and the reader checks them. docs/file-format.md explains the arithmetic.
 *
 * A file is a header, then records. Everything is little-endian and 8-byte aligned. It is valid at every
 * instant: a record gets its size first and its type last, and refers only to finished records before it.
 * A record whose size is 0 ends the file. Later versions may add record types and lengthen fixed-size
 * records, so readers go by `size` and skip types that they do not know. */
#ifndef LIBPROF_SHARED_FORMAT_H
#define LIBPROF_SHARED_FORMAT_H

#include <stddef.h>
#include <stdint.h>

#define SP_MAGIC "\177SOPROF\n"
#define SP_SUFFIX ".soprof"
#define SP_PYTHON_LIBRARY "<python>"
#define SP_JIT_LIBRARY "<jit>"
/* A Python function with no file, which the recorder puts into the stacks of such waits. */
#define SP_GIL_FUNCTION "<waiting for the GIL>"

enum {
	SP_VERSION = 2,
	SP_ALIGN = 8,
	SP_FILE_MAX = 2000 << 20,
	SP_BUILD_ID_MAX = 32,
	SP_DURATION_BUCKETS = 36,
	SP_TIMELINE_BUCKETS = 64,
	SP_STACK_DEPTH_MAX = 2048,
	SP_NO_RANK = -1,
	SP_LONG_CALL_NS = 100000,
	SP_LONG_WAIT_NS = 1000000,
	SP_LATE_NS = 500000,
};

/* A record's file offset divided by SP_ALIGN; 0 for none. */
typedef uint32_t sp_ref;

enum sp_scope {
	SP_SCOPE_BOUND,
	SP_SCOPE_EXPORTED,
	SP_SCOPE_ALL
};

enum sp_timing {
	SP_TIMING_OFF,
	SP_TIMING_AUTO,
	SP_TIMING_EVERY
};

enum sp_waits {
	SP_WAITS_OFF, /* by the settings, or the file is of version 1 */
	SP_WAITS_ON,
	SP_WAITS_UNAVAILABLE, /* the C library's system calls could not be probed */
	SP_WAITS_GIVEN_UP, /* the program took away what the probes need; its waits and files are not read */
};

enum sp_callers {
	SP_CALLERS_EXACT,
	SP_CALLERS_SAMPLED, /* every site has SP_SITE_ANY_CALLER */
};

/* A process that is still running holds an exclusive flock(2) on its file. */
enum sp_end {
	SP_END_UNKNOWN, /* running, or killed */
	SP_END_EXIT,    /* end_code is the status, or -1 if that is not known */
	SP_END_EXEC,    /* it was last seen calling exec */
	SP_END_ABORT,   /* it was last seen calling abort */
	SP_END_SIGNAL,  /* end_code is the signal; filled in by the launcher */
};

/* What could not be recorded: indexes into sp_header.lost. */
enum sp_loss {
	SP_LOST_CALL_SITES, /* no room for a counter: no count of this process is exact */
	SP_LOST_SAMPLES,    /* no room for a sample */
	SP_LOST_STACKS,     /* the context tree was full: samples kept only their innermost function */
	SP_LOST_TIMERS,     /* threads that were not sampled */
	SP_LOST_THUNKS,     /* call sites that were counted but not timed, for lack of a return thunk */
	SP_LOST_CHILDREN,   /* forked children that could not make a file: no count of the run is exact */
	SP_LOST_RECORDS,    /* other records: libraries, names, notes */
	SP_LOST_WAITS = 9,  /* some system calls passed unseen: waits and files are incomplete */
	SP_LOST_OWN_THREAD =
	        10, /* tasks had no thread variables of their own: no count of the process is exact */
	SP_LOSS_KINDS = 12,
};

/* Durations are in ticks of the recorder's clock, less the calibrated cost of its probes. */
struct sp_header {
	char magic[8];
	uint32_t version;
	uint32_t header_size; /* the first record starts here */
	uint64_t checksum;    /* sp_checksum() of the first sealed_size bytes; 0 until the process ends */
	uint64_t sealed_size;

	uint16_t machine; /* ELF's e_machine */
	uint8_t scope;    /* enum sp_scope */
	uint8_t timing;   /* enum sp_timing */
	uint8_t end;      /* enum sp_end */
	uint8_t forked;   /* 1 if the process began by fork, so that calls in progress were its parent's */
	uint8_t waits;    /* enum sp_waits */
	uint8_t callers;  /* enum sp_callers */
	int32_t end_code;
	int32_t rank; /* in an MPI or Slurm job, or SP_NO_RANK */
	uint32_t pid, parent_pid;

	uint64_t start_unix_ns;
	uint64_t start_monotonic_ns; /* CLOCK_MONOTONIC at the same moment */
	uint64_t start_ticks;        /* the recorder's clock at the same moment */
	uint64_t elapsed_ns;         /* from then to the last sign of life */
	uint64_t ns_per_tick;        /* fixed point with 32 fraction bits */
	uint64_t sample_period_ns;   /* 0 if sampling is off */
	uint64_t user_ns, system_ns; /* the kernel's figures for the process over elapsed_ns */
	uint32_t count_cost;         /* calibrated cost of a counted call, in 1/256 ticks */
	uint32_t timed_cost;         /* and of a timed one */
	uint64_t lost[SP_LOSS_KINDS];
};

enum sp_type {
	SP_UNFINISHED, /* being written, or padding */
	SP_TEXT,
	SP_LIBRARY,
	SP_FUNCTION,
	SP_SITE,
	SP_THREAD,
	SP_TALLY, /* version 1 only */
	SP_DURATIONS,
	SP_CONTEXT,
	SP_HOTSPOT,
	SP_TIMELINE,
	SP_CALLS,
	SP_TIMED_CALLS,
	SP_WAIT,
	SP_FILE,
	SP_IO,
	SP_EVENTS, /* these two are in format-history.h */
	SP_LONG_CALLS,
};

struct sp_record {
	uint32_t size;  /* of the whole record, a multiple of SP_ALIGN */
	uint16_t type;  /* enum sp_type */
	uint16_t flags; /* by type */
};

/* The flags of an SP_TEXT record. */
enum sp_text_kind {
	SP_TEXT_COMMAND, /* the arguments, joined by spaces; may be cut */
	SP_TEXT_HOST,
	SP_TEXT_JOB,        /* the MPI or Slurm job */
	SP_TEXT_LIBS,       /* SOPROF_LIBS, if set */
	SP_TEXT_FUNCTIONS,  /* SOPROF_FUNCTIONS, if set */
	SP_TEXT_WARNING,    /* a sentence for the report to show */
	SP_TEXT_UNRECORDED, /* the same, about a program that this process started and that left no profile */
	SP_TEXT_USER_TIME_ONLY, /* samples hold no system time; this says why */
};

struct sp_text {
	struct sp_record record;
	char text[]; /* NUL-terminated */
};

/* Why calls of a function are not all seen. It is `partial` if it has counted calls, else `none`. */
enum sp_reason {
	SP_EXACT,
	SP_LIBRARY_NOT_CHOSEN,  /* by SOPROF_LIBS */
	SP_FUNCTION_NOT_CHOSEN, /* by SOPROF_FUNCTIONS */
	SP_SCOPE_IS_BOUND,
	SP_NOT_EXPORTED,
	SP_NOT_A_FUNCTION, /* a cold part, a PLT or other code that is not entered by a call */
	/* From here on the entry was to be patched and was not. */
	SP_TOO_SHORT,
	SP_JUMPED_INTO,
	SP_UNKNOWN_INSTRUCTION,
	SP_IMMOVABLE_INSTRUCTION,
	SP_UNKNOWN_BOUNDS,
	SP_TEXT_RELOCATIONS,
	SP_CODE_IS_LOCKED,     /* the system forbids changing code */
	SP_NO_MEMORY,          /* for stubs within a jump's reach */
	SP_CHOSEN_AT_RUN_TIME, /* an IFUNC whose body was not found before it ran */
	SP_SELF_CHECKING,      /* the library verifies or copies its own code */
	SP_CODE_REPLACED,      /* it was patched, but the program changed or dropped that code */
	SP_REASONS,
	SP_FIRST_PATCH_FAILURE = SP_TOO_SHORT,
};

enum sp_library_flag {
	SP_LIBRARY_CHOSEN = 1 << 0,    /* its calls are counted */
	SP_LIBRARY_PROGRAM = 1 << 1,   /* the main program */
	SP_LIBRARY_RUNTIME = 1 << 2,   /* the C or C++ runtime, the loader or the vDSO */
	SP_LIBRARY_RECORDER = 1 << 3,  /* soprof itself, with its stubs */
	SP_LIBRARY_ANONYMOUS = 1 << 4, /* all code outside any file, such as a JIT's */
	/* Anonymous too. A function of it stands for one line of a Python function: `address` is that line or
	 * 0, `size` the function's first, and `names` holds its name and its file. */
	SP_LIBRARY_PYTHON = 1 << 5,
	/* Anonymous too. Its functions are in no stack: they are lines of a perf map, and name the points in
	 * anonymous code that they cover. A later one overrides an earlier one. */
	SP_LIBRARY_JIT = 1 << 6,
	SP_LIBRARY_INTERPRETER = 1 << 7,       /* all of it belongs to the Python interpreter */
	SP_LIBRARY_HOLDS_INTERPRETER = 1 << 8, /* only its functions named Py* and _Py* are known to */
};

/* One loaded file, however often it was loaded. Addresses here and below are link-time addresses. */
struct sp_library {
	struct sp_record record;
	uint64_t code_start, code_end;
	uint64_t file_size; /* with file_mtime, tells builds apart where there is no build-id; 0 if unknown */
	int64_t file_mtime; /* in seconds */
	uint32_t patched;   /* functions that are counted exactly, called or not */
	uint32_t build_id_size;
	uint8_t build_id[SP_BUILD_ID_MAX];
	char names[]; /* the soname (else the file's name), NUL, the absolute path, NUL */
};

enum sp_function_flag {
	SP_FUNCTION_EXPORTED = 1 << 0,
	SP_FUNCTION_PLT = 1 << 1,       /* an entry of a PLT */
	SP_FUNCTION_UNBOUNDED = 1 << 2, /* all code of the library that no FDE or symbol covers; address 0 */
	SP_FUNCTION_SEES_CALLER = 1 << 3, /* reads its return address, so it is counted but not timed */
	/* It may leave by a jump. Reached through a pointer, it is then on no stack though its call goes on.
	 * Only set once one of its calls was to be timed. */
	SP_FUNCTION_TAIL_CALLS = 1 << 4,
	/* It stands for one instruction, in code that no FDE or symbol covers. */
	SP_FUNCTION_POINT = 1 << 8,
};

/* Written when first needed. Two records may have one library and address: they are one function. */
struct sp_function {
	struct sp_record record;
	uint64_t address;
	uint32_t size;
	sp_ref library;
	uint8_t reason; /* enum sp_reason */
	char names[];   /* unversioned symbols, best first, each with its NUL; an empty one ends the list */
};

enum sp_site_flag {
	/* Some or all of these calls were tail calls: from `via` or something that it jumped to, or with no
	 * `via` from something that `caller` called. */
	SP_SITE_TAIL_CALL = 1 << 0,
	/* Counted but not timed: the callee reads its return address, the caller is generated code or lives
	 * in a dlmopen namespace, or no thunk was left. */
	SP_SITE_UNTIMED = 1 << 1,
	/* It stands for all calls of the callee, and `caller` is the callee too. */
	SP_SITE_ANY_CALLER = 1 << 2,
};

/* A return address and a callee. Its arc starts at `via` if that is set, else at `caller`. */
struct sp_site {
	struct sp_record record;
	uint64_t return_address; /* in caller's library */
	sp_ref caller, callee, via;
	uint32_t reserved;
};

/* One thread. Once many have ended, new ones share their records, and `threads` exceeds 1. */
struct sp_thread {
	struct sp_record record;
	uint32_t tid; /* of the latest */
	uint32_t threads;
	uint64_t user_ns, system_ns; /* the kernel's figures, as of the last sample or the thread's end */
	uint64_t start_ns, end_ns;   /* since the header's start; end_ns is 0 while it runs */
	char name[16];               /* may lack the NUL */
};

enum sp_thread_flag {
	/* The kernel did not tell its run delay: no_core_ns holds only the stretches in which it never slept.
	 */
	SP_THREAD_NO_RUN_DELAY = 1 << 0,
};

/* From version 2 on, an SP_THREAD record goes on like this. The sums are over all threads that have shared
 * it, and were taken together: at the thread's end, and before that at ever longer intervals. What CPU time
 * and time without a core leave of the life was spent blocked. */
struct sp_thread_states {
	struct sp_thread thread;
	uint64_t taken_ns; /* since the header's start */
	uint64_t life_ns, cpu_ns, no_core_ns;
	uint64_t sleeps; /* the kernel's count of voluntary context switches */
	/* Unlike the sums, this is always up to date: the ticks of the system calls that may have slept and
	 * that ended after taken_ns. */
	uint64_t later_wait_ticks;
};

/* One thread's calls at one site. */
struct sp_calls {
	struct sp_record record;
	sp_ref thread, site;
	uint64_t calls;
	int32_t countdown; /* these two are the recorder's own: here they share a cache line with `calls` */
	uint32_t tag;
};

/* Those of them that were timed, if any. A call is outermost if no timed call of its callee was in progress.
 */
struct sp_timed_calls {
	struct sp_record record;
	sp_ref calls; /* an SP_CALLS */
	uint32_t reserved;
	uint64_t timed;     /* calls whose duration was measured */
	uint64_t abandoned; /* those among them whose end was not seen: they lasted at least as long as is
	                       summed */
	int64_t total;      /* sum of the outermost ones' durations */
	int64_t recursive;  /* and of the others' */
	uint64_t removed;   /* probe cost that was taken out of `total` */
	/* The clock at the start of the outermost call in progress, if any, plus the probe cost since as far
	 * as it is known. */
	uint64_t open_since;
	/* A call that was picked at random stands for the untimed ones before it, unless it took over
	 * SP_LONG_CALL_NS: then it may have lost its core, and stacks tell better how many are like it. */
	uint64_t picked;
	uint64_t picked_weight;  /* the untimed calls that they stand for */
	int64_t picked_total;    /* sum of weight * duration */
	uint64_t picked_squares; /* sum of duration * duration */
};

/* Version 1 had this in their place. A timed call has a weight: the number of calls that it stands for. */
struct sp_tally {
	struct sp_record record;
	sp_ref thread, site;
	uint64_t calls;
	int32_t countdown; /* these two are the recorder's own: here they share a cache line with `calls` */
	uint32_t tag;
	uint64_t timed;     /* calls whose duration was measured */
	uint64_t weight;    /* calls that the sums below stand for; at most `calls` */
	int64_t total;      /* sum of weight * duration, over calls made while the callee was not active */
	int64_t recursive;  /* the same, over the others */
	uint64_t removed;   /* sum of weight * probe cost that was taken out of `total` */
	uint64_t doubt;     /* time that may be missing from `total` for reasons other than chance */
	uint64_t spread[2]; /* the variance of `total` from timing a subset: 128 bits, low word first */
	uint64_t abandoned; /* timed calls whose end was not seen */
	/* The clock at the start of the timed call in progress, if any and not recursive, plus the probe cost
	 * since as far as it is known. */
	uint64_t open_since;
};

/* One thread's timed calls of one function. Bucket i holds the weight of durations from 2^(i+3) ticks to
 * twice that; the first and last are open-ended. */
struct sp_durations {
	struct sp_record record;
	sp_ref thread, function;
	/* Sum of the durations of timed calls whose nearest timed ancestor was this function. In version 1:
	 * of weight * duration, where it was the nearest counted one. */
	int64_t children;
	uint64_t shortest, longest; /* meaningful if any bucket is set */
	uint64_t buckets[SP_DURATION_BUCKETS];
};

enum sp_context_flag {
	SP_CONTEXT_CUT = 1 << 0,     /* on an outermost node: the unwinder did not reach the thread's start */
	SP_CONTEXT_GUESSED = 1 << 1, /* likewise: on its way it passed code without unwind data */
};

/* A node of one thread's calling-context tree. */
struct sp_context {
	struct sp_record record;
	sp_ref parent; /* an SP_CONTEXT, or for an outermost function the SP_THREAD */
	sp_ref function;
	uint64_t periods; /* CPU time with this node innermost, in units of sample_period_ns */
};

enum sp_hotspot_flag {
	/* These samples were in the C or C++ runtime, where they have a hot spot too. The address is in the
	 * call that the innermost function outside it had made. */
	SP_HOTSPOT_RUNTIME_CALL = 1 << 0,
};

/* One thread's samples at one instruction. */
struct sp_hotspot {
	struct sp_record record;
	sp_ref thread, function;
	uint64_t address;
	uint64_t periods;
	uint64_t samples; /* signals taken; a late one stands for several periods */
};

/* One thread's CPU time in one library over time, in periods. Bucket i starts i << shift nanoseconds after
 * the header's start. The valid row is periods[shift & 1]: the other is where the next coarsening is made. */
struct sp_timeline {
	struct sp_record record;
	sp_ref thread, library;
	uint64_t shift;
	uint32_t periods[2][SP_TIMELINE_BUCKETS];
};

/* The flags of an SP_WAIT record. */
enum sp_wait_kind {
	SP_WAIT_LOCK, /* a futex, which serves condition variables, joins and barriers too; a file lock */
	SP_WAIT_SLEEP,
	SP_WAIT_READ,
	SP_WAIT_WRITE,
	SP_WAIT_POLL,
	SP_WAIT_CHILD,
	SP_WAIT_OTHER,
	SP_WAIT_KINDS,
};

/* System calls that have ended. The kernel was asked about some, to tell sleep from work and preemption. */
struct sp_syscalls {
	uint64_t calls, ticks;
	uint64_t checked_calls, checked_ticks; /* those that it was asked about */
	uint64_t slept_calls;                  /* those among them in which the thread slept */
	uint64_t slept_ticks; /* the time that these spent off the CPU, with the delay in getting one back */
};

/* The system calls of one kind that one thread made with one stack. They may never have blocked. */
struct sp_wait {
	struct sp_record record;
	sp_ref context; /* an SP_CONTEXT, whose `periods` may be 0 */
	uint32_t reserved;
	uint64_t open_since; /* the clock at the start of the call in progress, or 0 */
	uint64_t
	        address; /* of a futex: the run-time address of the latest that was waited for long; else 0 */
	struct sp_syscalls brief; /* checked at random; calls that seldom block are left out if under 20 us */
	struct sp_syscalls lengthy; /* from SP_LONG_WAIT_NS on: checked as far as a budget allows */
	/* The time by which sleeps outlasted what they had asked for and the timer's slack: by SP_LATE_NS or
	 * more, and by less. A timer alone may be late by so little. */
	uint64_t late_ticks, slightly_late_ticks;
};

/* The flags of an SP_FILE record. */
enum sp_file_kind {
	SP_FILE_PATH,
	SP_FILE_PIPE,
	SP_FILE_SOCKET,
	SP_FILE_OTHER, /* an eventfd and the like, or a descriptor whose name could not be found */
	SP_FILE_POOL,  /* all files that no longer fitted in the table */
};

/* Two records may have one name: they are one file. */
struct sp_file {
	struct sp_record record;
	char name[]; /* NUL-terminated */
};

/* One thread's reads and writes of one file, by the innermost function outside the runtime. Calls that failed
 * count too. One that copies from file to file counts for both, with half of its time each. */
struct sp_io {
	struct sp_record record;
	sp_ref thread, file, function;
	uint32_t reserved;
	uint64_t reads, writes;
	uint64_t bytes_read, bytes_written;
	uint64_t ticks;
};

/* Each step is a bijection of the sum, so a change within one word always shows. */
static inline uint64_t sp_checksum_step(uint64_t sum, uint64_t word)
{
	sum = (sum ^ word) * 0x9e3779b97f4a7c15ULL;
	return sum ^ sum >> 32;
}

/* Folds COUNT more words into SUM, which starts as 0. The header's checksum field counts as 0. */
static inline uint64_t sp_checksum_add(uint64_t sum, const uint64_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		sum = sp_checksum_step(sum, words[i]);
	return sum;
}

/* The value to store, which is never 0. */
static inline uint64_t sp_checksum(uint64_t sum)
{
	return sum ? sum : 1;
}

#endif
