/* Makes short calls from a signal handler until its own profiling timer has struck 300 times. At each strike
 * it has the C library unwind from wherever it is. Prints how often that got to main, and how often astray.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

enum {
	DEPTH_MAX = 32
};

long by_tail_call(long);

static volatile int strikes, whole, astray;
static void *outermost;
static int outer_depth;

static void on_timer(int signal)
{
	void *stack[DEPTH_MAX];
	int depth = backtrace(stack, DEPTH_MAX);
	Dl_info place;

	/* It stops at the interrupted instruction in a PLT or a stub, which have no unwind data. */
	if (stack[depth - 1] == outermost && depth > outer_depth)
		whole++;
	else if (depth != 3 || (dladdr(stack[2], &place) && place.dli_sname))
		astray++;
	strikes++;
}

static void keep_busy(int signal)
{
	void *stack[DEPTH_MAX];

	outer_depth = backtrace(stack, DEPTH_MAX);
	outermost = stack[outer_depth - 1];
	setitimer(ITIMER_PROF, &(struct itimerval){ { 0, 4000 }, { 0, 4000 } }, NULL);
	for (long x = 0; strikes < 300;)
		x = by_tail_call(x);
	setitimer(ITIMER_PROF, &(struct itimerval){ 0 }, NULL);
}

int main(void)
{
	signal(SIGPROF, on_timer);
	signal(SIGUSR1, keep_busy);
	raise(SIGUSR1);
	printf("%d %d\n", whole, astray);
	return 0;
}
