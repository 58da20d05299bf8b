/* A library whose time is known. Its loops run by the thread's CPU clock, so a busy machine changes nothing.
 */
#include <time.h>

#define OWN_FUNCTION __attribute__((noinline, noclone))

static long cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline __attribute__((always_inline)) void burn(long ms)
{
	for (long end = cpu_ms() + ms; cpu_ms() < end;) {
		for (long i = 0; i < 1000000; i++) /* the hot loop */
			__asm__ volatile("");
	}
}

static OWN_FUNCTION long hidden_heavy(long ms)
{
	burn(ms); /* heavy's call */
	return ms + 1;
}

static OWN_FUNCTION long hidden_light(long ms)
{
	burn(ms);
	return ms + 2;
}

/* Each uses its callee's result, so that the call is no tail call. */
long split_heavy(long ms)
{
	return hidden_heavy(ms) * 2;
}

long split_light(long ms)
{
	return hidden_light(ms) * 3;
}

long split_child(long ms)
{
	burn(ms);
	return ms;
}

long split_nap(long ms)
{
	struct timespec time = { ms / 1000, ms % 1000 * 1000000 };

	return nanosleep(&time, NULL) + ms;
}

long split_tiny(long number)
{
	return number * 3 + 1;
}

/* What --diff compares: EXTRA_PERCENT makes one function slower. */
#ifndef EXTRA_PERCENT
#define EXTRA_PERCENT 0
#endif

long split_varying(long ms)
{
	burn(ms + ms * EXTRA_PERCENT / 100);
	return ms;
}
