/* src/measure/thread.h: what the recorder keeps for each thread. Only the thread itself and its signal
 * handlers use that; the list of threads needs the lock. */
#ifndef SRC_MEASURE_THREAD_H
#define SRC_MEASURE_THREAD_H

#include "src/measure/counts/counters.h"
#include "src/base/clock.h"
#include "src/unwind/unwind.h"
#include "src/measure/times/pace.h"

enum {
	FRAMES_MAX = 4096
};

/* A timed call in progress. */
struct frame {
	uintptr_t sp;      /* the caller's stack pointer once the call has returned */
	uint64_t start;    /* the clock */
	uint64_t overhead; /* the thread's, at the start */
	struct tally *tally;
	struct activity *callee;
	struct activity *owner; /* the nearest counted ancestor */
	uint32_t weight;
	bool recursive;
	bool ancestry_guessed;
	uintptr_t fp; /* the caller's */
};

/* A call whose thunk had to make way, so that its end will not be seen. */
struct released_call {
	struct sp_tally *record; /* NULL if there is none */
	uintptr_t sp;
	uint64_t since;
};

/* The signal frame that a thread had changed last. */
struct rewritten_frame {
	uintptr_t frame;
	struct registers original, changed;
};

struct thread {
	struct frame *top; /* frames[0] stands below all others. NULL in a forked child, until it attaches */
	struct frame *last_frame;
	uintptr_t busy;      /* where on the stack the timing code runs, so that a signal handler keeps out */
	uint64_t overhead;   /* ticks spent in the recorder */
	uint64_t last_event; /* the clock at the latest start or end of a timed call */
	struct released_call released;
	struct thread_pace pace;

	struct counter_table counters;
	struct trie *leavers, *samples;
	struct sp_thread *record;
	sp_ref ref;
	int tid;
	struct cpu_time
	        earlier; /* to add to the kernel's figures: a share of the record that is not this thread's */
	struct thread *next, *next_ended;
	bool ended;

	struct stack_extent stack;
	struct address_range signal_stack; /* the alternate stack that the program has set */
	struct ancestry_cache *ancestry;
	struct sampling *sampling;
	struct unwinder *spare_unwinder;
	struct rewritten_frame rewritten;
	struct frame frames[FRAMES_MAX];
};

/* Never NULL; its `top` is NULL until the thread attaches. */
extern __thread struct thread *this_thread;

bool threads_start(void);

/* Starts recording the calling thread, unless that has been done. NULL if memory is short. Needs the lock. */
struct thread *thread_attach(void);

/* Gives THREAD, the calling one, its record in the file. Needs signals blocked. */
bool thread_record(struct thread *thread);

/* Brings the calling thread's name and CPU time up to date, and returns the kernel's figures. */
struct cpu_time thread_update(struct thread *thread);

/* The calling thread is about to end, though it may still make calls. */
void thread_end(void);

/* The process ends. */
void threads_finish(void);

bool threads_are_several(void);

/* The first of all threads, live or not. */
struct thread *threads_first(void);

/* The ticks since START, to add to a thread's overhead. Beyond a limit they were lost to another process, as
 * they might have been anyway. */
uint64_t own_time_since(uint64_t start);

#endif
