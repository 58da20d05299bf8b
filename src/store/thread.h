/* src/store/thread.h: what the recorder keeps for each thread. Only the thread itself and its signal
 * handlers use that; the list of threads needs the lock. */
#ifndef SRC_STORE_THREAD_H
#define SRC_STORE_THREAD_H

#include "libprof/shared/format.h"
#include "src/base/clock.h"
#include "src/base/range.h"
#include "src/store/thread-states.h"

struct thread {
	bool attached; /* false in a forked child too, until it attaches */
	bool ended;
	int tid;
	uint64_t overhead; /* ticks spent in the recorder */
	/* For the history: its ticks in samples and in system calls, and about how many of those it slept. */
	uint64_t sampled, in_syscalls, blocked;
	/* Of its system calls since its latest sample that never sleep: the stack that took most of their
	 * ticks, if one did, and by how many it leads all others. */
	struct context *busiest_syscall;
	uint64_t busiest_lead;
	uint64_t seen; /* the clock at its latest stack there, or 0 */
	struct sp_thread *record;
	sp_ref ref;
	struct stack_extent stack;

	/* Each of these belongs to one part of src/measure/, or to src/interrupted.c, which makes it when
	 * needed. */
	struct counter_table *counters;
	struct call_stack *calls;
	struct followed_calls *followed;
	struct stack *stack_room;
	struct sampling *sampling;
	struct waiting *waiting;
	struct interrupted *interrupted;
	struct trie *kept_tallies, *contexts, *samples, *waits, *ios;
	size_t *exec_room; /* for src/children.c; its size comes first */

	/* To add to the kernel's figures: a share of the record that is not this thread's. */
	struct cpu_time earlier;
	struct thread_states states;
	struct thread *next, *next_ended;
};

static inline struct sp_thread_states *states_of(const struct thread *thread)
{
	return (struct sp_thread_states *)thread->record;
}

/* Never NULL. */
extern __thread struct thread *this_thread;

/* What higher layers do in a thread's life. */
struct thread_handlers {
	void (*begin)(struct thread *thread); /* the calling thread starts to be recorded */
	void (*enter)(struct thread *thread); /* its thread-local variables are to be set */
	void (*forget)(struct thread *dead);  /* its structure may now go to another */
	bool (*sees_ends)(void);              /* whether thread_end() will be called */
};

bool threads_start(const struct thread_handlers *handlers);

/* Starts recording the calling thread, unless that has been done. NULL if memory is short. Needs the lock. */
struct thread *thread_attach(void);

/* Gives THREAD, the calling one, its record in the file. Needs signals blocked. */
bool thread_record(struct thread *thread);

/* Brings the calling thread's record up to date, and returns the kernel's figures. */
struct cpu_time thread_update(struct thread *thread);

/* The calling thread is about to end, though it may still make calls. */
void thread_end(void);

/* The process is about to end: takes the figures of every thread that is still there. Needs the lock. */
void threads_take_states(void);

bool threads_are_several(void);

/* The first of all threads, live or not. */
struct thread *threads_first(void);

/* Adds the ticks since START to THREAD's overhead, and returns them. Beyond a limit they were lost to another
 * process, as they might have been anyway. */
uint64_t thread_charge_since(struct thread *thread, uint64_t start);

#endif
