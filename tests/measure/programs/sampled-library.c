/* libsampled.so: each function uses a known amount of its thread's CPU time. */
#include <time.h>
#include <unistd.h>

#define SEPARATE __attribute__((noipa))

static inline __attribute__((always_inline)) long cpu_us(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

/* Reads the clock seldom, so that nearly all of the time is the caller's own. */
static inline __attribute__((always_inline)) void burn(long milliseconds)
{
	for (long end = cpu_us() + milliseconds * 1000; cpu_us() < end;)
		for (volatile int i = 0; i < 50000; i++)
			continue;
}

SEPARATE static void hidden_small(void)
{
	burn(200);
}
SEPARATE static void hidden_large(void)
{
	burn(400);
}

void with_hidden(void)
{
	hidden_small();
	hidden_large();
	burn(100);
}

void in_thread(long milliseconds)
{
	burn(milliseconds);
}
void in_child(void)
{
	burn(300);
}
void in_brief_thread(void)
{
	burn(1);
}
int sleeper(void)
{
	return usleep(300000) + 1;
}
