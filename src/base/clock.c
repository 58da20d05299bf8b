#include "src/base/clock.h"

struct reading {
	uint64_t ticks, ns;
};

bool clock_is_counter;
static int (*vdso_gettime)(clockid_t, struct timespec *);
static bool vdso_has_frames;
static struct reading first;
static uint64_t ns_per_tick = 1ULL << 32;
static struct reading stopped;
static bool was_counter;

/*
 * The vDSO reads the counter too. And aarch64's has no unwind data: a cancellation that met the recorder in
 * there would skip the program's clean-ups, so it is only the last resort.
 */
static bool should_use_vdso(void)
{
	return vdso_gettime && may(MAY_READ_CLOCK) && (vdso_has_frames || !may(MAY_CALL_KERNEL));
}

uint64_t clock_ns(clockid_t clock)
{
	struct timespec time = { 0 };

	if ((clock == CLOCK_MONOTONIC || clock == CLOCK_REALTIME) && should_use_vdso())
		vdso_gettime(clock, &time);
	else if (SYS(clock_gettime, clock, &time) != 0 && clock == CLOCK_MONOTONIC)
		return stopped.ns;
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

uint64_t clock_ticks_without_counter(void)
{
	return LOAD(stopped.ticks) ? stopped.ticks : clock_ns(CLOCK_MONOTONIC);
}

void clock_stop(void)
{
	stopped.ns = clock_ns(CLOCK_MONOTONIC);
	PUBLISH(stopped.ticks, clock_ticks());
	was_counter = clock_is_counter;
	PUBLISH(clock_is_counter, false);
}

void clock_resume(void)
{
	PUBLISH(clock_is_counter, was_counter);
	if (!was_counter)
		PUBLISH(stopped.ticks, 0);
}

/* The tightest of three pairs, since an interrupt or a page fault may part any one. */
static struct reading read_both(void)
{
	struct reading best = { 0 };
	uint64_t best_span = UINT64_MAX;

	for (int i = 0; i < 3; i++) {
		uint64_t before = arch_ticks(), ns = clock_ns(CLOCK_MONOTONIC), span = arch_ticks() - before;

		if (span < best_span) {
			best_span = span;
			best = (struct reading){ before + span / 2, ns };
		}
	}
	return best;
}

void clock_start(uintptr_t vdso_clock, bool has_frames)
{
	vdso_has_frames = has_frames;
	vdso_gettime = (int (*)(clockid_t, struct timespec *))vdso_clock;
	clock_is_counter = arch_ticks_are_steady();
	if (clock_is_counter)
		first = read_both();
}

uint64_t clock_ns_per_tick(void)
{
	static bool is_final;

	if (!clock_is_counter || is_final)
		return ns_per_tick;
	struct reading now = read_both();
	uint64_t ns = now.ns - first.ns, ticks = now.ticks - first.ticks;

	if (now.ns <= first.ns || now.ticks <= first.ticks)
		return ns_per_tick;
	/* A longer span would add nothing but the risk of a suspend in it. */
	is_final = ns > NS_PER_SECOND / 10;
	for (; ns >> 32; ns >>= 1)
		ticks >>= 1;
	ns_per_tick = larger((ns << 32) / larger(ticks, 1), 1 << 16);
	return ns_per_tick;
}

uint64_t clock_ticks_from_ns(uint64_t ns)
{
	return (uint64_t)((unsigned __int128)ns * (UINT64_MAX / ns_per_tick) >> 32);
}

static uint64_t ns_of(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * 1000;
}

struct cpu_time cpu_time_of(int who)
{
	struct rusage usage = { 0 };

	SYS(getrusage, who, &usage);
	return (struct cpu_time){ ns_of(usage.ru_utime), ns_of(usage.ru_stime), (uint64_t)usage.ru_nvcsw,
		                  (uint64_t)usage.ru_nivcsw };
}
