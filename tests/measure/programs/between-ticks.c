/* Works in the kernel, but never across one of its ticks. Prints its CPU time in nanoseconds. */
#include <fcntl.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum {
	SECOND = 1000000000
};

static long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

/* The coarse clock steps at each tick. */
static long await_tick(void)
{
	for (long before = now(CLOCK_MONOTONIC_COARSE); now(CLOCK_MONOTONIC_COARSE) == before;)
		continue;
	return now(CLOCK_MONOTONIC);
}

int main(void)
{
	static char buffer[1 << 20];
	int zeros = open("/dev/zero", O_RDONLY);
	struct timespec tick;

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	for (long i = 1, first = await_tick(); i <= 150; i++) {
		long wake = first + i * tick.tv_nsec + tick.tv_nsec / 8;

		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
		                &(struct timespec){ wake / SECOND, wake % SECOND }, NULL);
		while (now(CLOCK_MONOTONIC) < wake + tick.tv_nsec / 2)
			if (read(zeros, buffer, sizeof buffer) < 0)
				return 1;
	}
	printf("%ld\n", now(CLOCK_THREAD_CPUTIME_ID));
}
