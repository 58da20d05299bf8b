/* Works in the kernel, but never across one of its ticks. With an argument it computes in ten equal parts
 * instead, and lets ticks meet it before and after. Prints its CPU time in nanoseconds. */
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

static void read_zeros(void)
{
	static char buffer[1 << 20];
	static int zeros;

	zeros = zeros ?: open("/dev/zero", O_RDONLY);
	if (read(zeros, buffer, sizeof buffer) < 0)
		_exit(1);
}

#define PART(number)                                                                                         \
	__attribute__((noinline)) void part_##number(void)                                                   \
	{                                                                                                    \
		for (volatile int i = number; i < 10000; i++)                                                \
			continue;                                                                            \
	}
// clang-format off
PART(0) PART(1) PART(2) PART(3) PART(4) PART(5) PART(6) PART(7) PART(8) PART(9)
static void (*const parts[])(void) = { part_0, part_1, part_2, part_3, part_4, part_5, part_6, part_7, part_8, part_9 };
// clang-format on

static void compute(void)
{
	for (int i = 0; i < 10; i++)
		parts[i]();
}

static void work_until(void (*work)(void), long end)
{
	while (now(CLOCK_MONOTONIC) < end)
		work();
}

static void work_between_ticks(void (*work)(void))
{
	struct timespec tick;

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	for (long i = 1, first = await_tick(); i <= 150; i++) {
		long wake = first + i * tick.tv_nsec + tick.tv_nsec / 8;

		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
		                &(struct timespec){ wake / SECOND, wake % SECOND }, NULL);
		work_until(work, wake + tick.tv_nsec / 2);
	}
}

int main(int argc, char **argv)
{
	if (argc > 1) {
		work_until(compute, now(CLOCK_MONOTONIC) + SECOND / 5);
		work_between_ticks(compute);
		work_until(compute, now(CLOCK_MONOTONIC) + SECOND / 5);
	} else {
		work_between_ticks(read_zeros);
	}
	printf("%ld\n", now(CLOCK_THREAD_CPUTIME_ID));
}
