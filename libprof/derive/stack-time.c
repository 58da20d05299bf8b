#include "libprof/derive/stack-time.h"

#include <math.h>

#include "libprof/util/numbers.h"

enum {
	LEAST_ERROR_SAMPLES = 5,
};

/* A function with no sample would seem certain, so chance is never taken for less than a few. */
static struct prof_time sampled_time(const struct stack_time *s)
{
	double by_chance = hypot(DEVIATIONS * sqrt(fmax(s->variance, 0)), LEAST_ERROR_SAMPLES * s->sample_ns);

	return (struct prof_time){ u64_round(s->ns), u64_round(hypot(by_chance, s->doubt_ns)), true, true };
}

static uint64_t upper_end(struct prof_time time)
{
	return u64_sum(time.ns, time.error_ns);
}

bool stacks_missed(const struct stack_time *stacks, struct prof_time timed)
{
	return u64_sub(timed.ns, timed.error_ns) > upper_end(sampled_time(stacks));
}

static struct prof_time choose(const struct stack_time *s, struct prof_time timed, unsigned traits)
{
	struct prof_time sampled = sampled_time(s);

	if (!timed.known)
		return sampled;
	if (traits == STACKS_MAY_MISS && stacks_missed(s, timed))
		return timed;
	/* Timed calls serve a function that is too small for samples, unless the few that it has hint at long
	 * calls that went untimed. */
	if (sampled.error_ns < sampled.ns / 2 || upper_end(timed) > upper_end(sampled) ||
	    sampled.ns > upper_end(timed))
		return sampled;
	if (traits & CALLS_MAY_NEST)
		timed.error_ns = u64_max(timed.error_ns, timed.ns);
	/* Cold calls make a rough estimate too high, and thousands of those would add up. Its bound holds. */
	if (prof_time_is_bound(timed) && sampled.ns < timed.ns) {
		timed.error_ns += timed.ns - sampled.ns;
		timed.ns = sampled.ns;
	}
	return timed;
}

/* Without samples the stacks hold only waits, and any part of those may lie in the timed calls too. */
static struct prof_time with_waits(const struct stack_time *s, struct prof_time timed)
{
	uint64_t waited_ns = u64_round(s->ns);

	u64_add(&timed.error_ns, u64_min(timed.ns, waited_ns));
	timed.ns = u64_max(timed.ns, waited_ns);
	return timed;
}

struct prof_time time_from_stacks(const struct stack_time *stacks, struct prof_time timed, double least_ns,
                                  unsigned traits)
{
	struct prof_time time =
	        stacks->sample_ns > 0 ? choose(stacks, timed, traits) : with_waits(stacks, timed);

	time.ns = u64_max(time.ns, u64_round(fmax(least_ns, stacks->blocked_ns)));
	time.estimated = time.known;
	return time.known ? time : (struct prof_time){ 0 };
}
