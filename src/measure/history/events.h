/* src/measure/history/events.h: notes when each thread's samples and system calls took place. Takes no lock,
 * and a sample may interrupt the noting of a system call. */
#ifndef SRC_MEASURE_HISTORY_EVENTS_H
#define SRC_MEASURE_HISTORY_EVENTS_H

#include "libprof/shared/format-history.h"
#include "src/store/thread.h"

/* 2^event_level ticks are the finest resolution, about a millisecond. A thread's `blocked` is right to within
 * a step, a small part of that. */
extern unsigned event_level;
extern uint64_t event_step;

/* Once the clock's rate is known. */
bool events_start(void);

void events_add_sample(struct thread *thread, uint64_t now, sp_ref context, const sp_ref hotspots[2],
                       uint64_t periods);

/* The first half of noting a system call of TICKS, and all that most brief ones need. If it returns true,
 * call events_add_syscall. */
static inline bool events_count_syscall(struct thread *thread, uint64_t ticks)
{
	uint64_t before = thread->in_syscalls;

	thread->in_syscalls += ticks;
	return (thread->in_syscalls ^ before) >= event_step;
}

#define SYSCALL_UNCHECKED UINT64_MAX

struct ended_syscall {
	sp_ref wait;
	const struct sp_syscalls *like; /* the sums that it was added to */
	uint64_t end, ticks;
	uint64_t slept_ticks; /* or SYSCALL_UNCHECKED */
};

/* Returns whether CALL is an event at the finest resolution. */
bool events_add_syscall(struct thread *thread, const struct ended_syscall *call);

#endif
