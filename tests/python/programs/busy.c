/* Native code for Python to call, and to be called back from. */
#include <time.h>

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void burn(int milliseconds)
{
	for (double end = cpu_seconds() + milliseconds / 1e3; cpu_seconds() < end;)
		for (volatile int i = 0; i < 100000; i++)
			continue;
}

int call_back(int (*function)(void))
{
	return function() + 1;
}
