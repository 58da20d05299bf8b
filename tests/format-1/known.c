/* The library in the stored recordings. */
#include <time.h>

static volatile unsigned sink;

static long thread_cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

__attribute__((noinline)) void tick(void)
{
	sink++;
}

void burn(long cpu_ms)
{
	for (long end = thread_cpu_ms() + cpu_ms; thread_cpu_ms() < end;)
		for (int i = 0; i < 500000; i++)
			sink++;
}

void nap(long ms)
{
	nanosleep(&(struct timespec){ .tv_nsec = ms * 1000000 }, NULL);
	tick();
}

void descend(int depth)
{
	if (depth > 1)
		descend(depth - 1);
	tick();
}
