/* usage: truth CASE
 * Prints "FUNCTION NANOSECONDS" for the total time of each function that the case calls. A phase does nothing
 * but call one function, so the clock is read only around the phase and disturbs no call. */
#include "truth.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
	SHORT = 300,
	CALLS = 600000
};

static chain value = 1;

/* The time since the last call. */
static double lap(void)
{
	static double last;
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	double before = last;
	last = now.tv_sec * 1e9 + now.tv_nsec;
	return last - before;
}

static void tell(const char *function, double ns)
{
	printf("%s %.0f\n", function, ns);
}

static void steady(void)
{
	for (long i = 0; i < CALLS; i++)
		value = brief(value, SHORT);
	tell("brief", lap());
	for (long i = 0; i < CALLS / 100; i++)
		value = medium(value, 20 * SHORT);
	tell("medium", lap());
	for (long i = 0; i < CALLS / 10000; i++)
		value = lengthy(value, 10000 * SHORT);
	tell("lengthy", lap());
}

/* One call in PERIOD takes as long as all the others. */
static void rarely_slow(long period)
{
	for (long i = 1; i <= CALLS; i++)
		value = uneven(value, i % period ? SHORT : period * SHORT);
	tell("uneven", lap());
}

static void every_128th(void)
{
	rarely_slow(128);
}

static void one_in_10000(void)
{
	rarely_slow(10000);
}

static void long_later(void)
{
	for (long i = 0; i < CALLS + 200; i++)
		value = uneven(value, i < CALLS ? SHORT : SHORT * (CALLS / 200));
	tell("uneven", lap());
}

static void hot_family(void)
{
	for (long i = 0; i < CALLS / 4; i++)
		value = parent(value, 2 * SHORT);
	double total = lap();
	tell("parent", total);
	tell("medium", total / 2);
	tell("brief", total / 4);
}

static void sometimes_blocks(void)
{
	for (long i = 0, next = 10000; i < CALLS; i++) {
		value = may_block(value, SHORT, i == next ? 3000 : 0);
		if (i == next)
			next += 1 + rand() % 20000;
	}
	tell("may_block", lap());
}

static void empty_children(void)
{
	parent_of_empty(100000000);
	tell("parent_of_empty", lap());
}

static const struct truth_case {
	const char *name;
	void (*run)(void);
} cases[] = {
	{ "steady", steady },
	{ "every-128th", every_128th },
	{ "one-in-10000", one_in_10000 },
	{ "long-later", long_later },
	{ "hot-family", hot_family },
	{ "sometimes-blocks", sometimes_blocks },
	{ "empty-children", empty_children },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++) {
		if (strcmp(argv[1], cases[i].name) == 0) {
			lap();
			cases[i].run();
			return 0;
		}
	}
	return 2;
}
