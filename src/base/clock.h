/* src/base/clock.h: the clock of timed calls: the CPU's counter where it is steady, else nanoseconds. */
#ifndef SRC_BASE_CLOCK_H
#define SRC_BASE_CLOCK_H

#include "src/base/sys.h"

#include <sys/resource.h>
#include <time.h>

enum {
	NS_PER_SECOND = 1000000000
};

extern bool clock_is_counter;

/* VDSO_CLOCK is the vDSO's clock_gettime, or 0. HAS_FRAMES says that the vDSO has unwind data. */
void clock_start(uintptr_t vdso_clock, bool has_frames);

uint64_t clock_ns(clockid_t clock);

/* Fixed point with 32 fraction bits. It gets more precise as the process ages. */
uint64_t clock_ns_per_tick(void);

uint64_t clock_ticks_from_ns(uint64_t ns);

struct cpu_time {
	uint64_t user_ns, system_ns;
	uint64_t waits, preemptions;
};

/* The first two step by a tick whenever one meets the thread. */
enum thread_clock {
	THREAD_CLOCK_TICKS = 4,
	THREAD_CLOCK_USER_TICKS,
	THREAD_CLOCK_EXACT,
};

/* The kernel's MAKE_THREAD_CPUCLOCK. */
static inline clockid_t clock_of_thread(int tid, enum thread_clock kind)
{
	return (clockid_t)(~(unsigned)tid << 3 | kind);
}

/* WHO is RUSAGE_SELF or RUSAGE_THREAD. */
struct cpu_time cpu_time_of(int who);

/* Before MAY_READ_CLOCK is lost, and after it is regained. */
void clock_stop(void);
void clock_resume(void);

uint64_t clock_ticks_without_counter(void);

static inline uint64_t clock_ticks(void)
{
	return LIKELY(clock_is_counter) ? arch_ticks() : clock_ticks_without_counter();
}

/* Waits for the instructions before it. */
static inline uint64_t clock_ticks_in_order(void)
{
	return LIKELY(clock_is_counter) ? arch_ticks_in_order() : clock_ticks_without_counter();
}

#endif
