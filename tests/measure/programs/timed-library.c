/* libtimed.so: functions that measure their own wall time, so that the truth holds on a loaded machine too.
 */
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define SEPARATE __attribute__((noipa))

enum {
	NAP,
	SPIN,
	DESCEND,
	QUICK_CALLER,
	SLOW_CALLER,
	SHARED_BY_QUICK,
	SHARED_BY_SLOW,
	MIXED,
	MIXED_SELF,
	IN_THREAD,
	CLOCKS
};

static const char *const names[CLOCKS] = { "nap",
	                                   "spin",
	                                   "descend",
	                                   "quick_caller",
	                                   "slow_caller",
	                                   "quick_caller>shared",
	                                   "slow_caller>shared",
	                                   "mixed",
	                                   "mixed-self",
	                                   "in_thread" };
static atomic_long totals[CLOCKS];

static inline __attribute__((always_inline)) long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* Returns the time that it really took. */
static inline __attribute__((always_inline)) long busy(long microseconds)
{
	long start = now(), elapsed;

	while ((elapsed = now() - start) < microseconds * 1000)
		continue;
	return elapsed;
}

SEPARATE void nap(long microseconds)
{
	long start = now();

	usleep(microseconds);
	totals[NAP] += now() - start;
}

SEPARATE void spin(long microseconds)
{
	totals[SPIN] += busy(microseconds);
}

/* Only the outermost call adds to the total. */
SEPARATE void descend(int depth, int outermost)
{
	long start = now();

	busy(4000);
	if (depth > 1)
		descend(depth - 1, 0);
	totals[DESCEND] += outermost * (now() - start);
}

SEPARATE void shared(int clock, long microseconds)
{
	totals[clock] += busy(microseconds);
}

SEPARATE void quick_caller(void)
{
	long start = now();

	for (int i = 0; i < 40; i++)
		shared(SHARED_BY_QUICK, 3000);
	totals[QUICK_CALLER] += now() - start;
}

SEPARATE void slow_caller(void)
{
	long start = now();

	for (int i = 0; i < 2; i++)
		shared(SHARED_BY_SLOW, 150000);
	totals[SLOW_CALLER] += now() - start;
}

SEPARATE void mixed(void)
{
	long start = now();

	totals[MIXED_SELF] += busy(40000);
	nap(20000);
	spin(20000);
	totals[MIXED] += now() - start;
}

SEPARATE void in_thread(void)
{
	totals[IN_THREAD] += busy(20000);
}

void print_totals(void)
{
	for (int i = 0; i < CLOCKS; i++)
		printf("%s %ld\n", names[i], totals[i]);
}
