/* usage: truth CASE PROFILED_LIBRARY TWIN_LIBRARY
 * Prints "FUNCTION NANOSECONDS" for the total time of each function that the case calls. The two libraries
 * hold the same code, and take turns at the same calls. The truth is the time of the twin, which is not
 * profiled: it holds no probe, and the machine's speed drifts alike for both. */
#include "truth.h"
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
	SHORT = 300,
	TURNS = 30,
	CALLS = 20000, /* in each turn */
};

/* Makes one turn's calls of FUNCTION. */
typedef void turn_of(void *function, int turn);

static chain value = 1;
static void *libraries[2];

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

static double twin_time(const char *name, turn_of *calls)
{
	void *profiled = dlsym(libraries[0], name), *twin = dlsym(libraries[1], name);
	double time = 0;

	for (int turn = 0; turn < TURNS; turn++) {
		calls(profiled, turn);
		double start = now_ns();

		calls(twin, turn);
		time += now_ns() - start;
	}
	return time;
}

static void tell(const char *function, double ns)
{
	printf("%s %.0f\n", function, ns);
}

static void repeat(computation *function, long calls, long steps)
{
	while (calls--)
		value = function(value, steps);
}

static void brief_calls(void *function, int turn)
{
	repeat(function, CALLS, SHORT);
}

static void medium_calls(void *function, int turn)
{
	repeat(function, CALLS / 100, 20 * SHORT);
}

static void lengthy_calls(void *function, int turn)
{
	repeat(function, CALLS / 10000, 10000 * SHORT);
}

/* One call in PERIOD takes as long as all the others. */
static void rarely_slow(computation *function, int turn, long period)
{
	for (long i = turn * CALLS; i < (turn + 1) * CALLS; i++)
		value = function(value, i % period == period / 2 ? period * SHORT : SHORT);
}

static void every_128th(void *function, int turn)
{
	rarely_slow(function, turn, 128);
}

static void one_in_10000(void *function, int turn)
{
	rarely_slow(function, turn, 10000);
}

static void long_later(void *function, int turn)
{
	long calls = turn < TURNS / 2 ? 2 * CALLS : 16;

	repeat(function, calls, 2L * CALLS * SHORT / calls);
}

static void parent_calls(void *function, int turn)
{
	repeat(function, CALLS / 4, 2 * SHORT);
}

static void sometimes_blocks(void *function, int turn)
{
	unsigned seed = (unsigned)turn;
	long first = rand_r(&seed) % (CALLS / 2), second = CALLS / 2 + rand_r(&seed) % (CALLS / 2);

	for (long i = 0; i < CALLS; i++)
		value = ((__typeof__(may_block) *)function)(value, SHORT,
		                                            i == first || i == second ? 3000 : 0);
}

static void empty_children(void *function, int turn)
{
	((__typeof__(parent_of_empty) *)function)(100000000 / TURNS);
}

/* The rows of a case run one after another. */
static const struct phase {
	const char *name, *function;
	turn_of *calls;
} phases[] = {
	{ "steady", "brief", brief_calls },
	{ "steady", "medium", medium_calls },
	{ "steady", "lengthy", lengthy_calls },
	{ "every-128th", "uneven", every_128th },
	{ "one-in-10000", "uneven", one_in_10000 },
	{ "long-later", "uneven", long_later },
	{ "hot-family", "parent", parent_calls },
	{ "sometimes-blocks", "may_block", sometimes_blocks },
	{ "empty-children", "parent_of_empty", empty_children },
};

int main(int argc, char **argv)
{
	for (int i = 0; i < 2; i++)
		if (argc != 4 || !(libraries[i] = dlopen(argv[2 + i], RTLD_NOW)))
			return 2;
	for (const struct phase *phase = phases; phase < phases + sizeof phases / sizeof *phases; phase++) {
		if (strcmp(argv[1], phase->name) != 0)
			continue;
		double time = twin_time(phase->function, phase->calls);

		tell(phase->function, time);
		if (phase->calls == parent_calls) {
			tell("medium", time / 2);
			tell("brief", time / 4);
		}
	}
	return 0;
}
