#include "libprof/model/estimate.h"

#include <math.h>

#include "libprof/util/numbers.h"

#define NOTABLE_PROBES 0.02 /* a time is an estimate once this share of it was taken out as probe cost */

enum {
	FIRST_BUCKET_LOG2 = 3, /* see struct sp_durations */
};

struct estimate estimate_of_tally(const struct sp_tally *tally, double ns_per_tick, double *recursive_ns)
{
	uint64_t finished = u64_sub(tally->calls, tally->open_since != 0);

	*recursive_ns = 0;
	if (!tally->weight)
		return (struct estimate){ .untimed = (double)finished };

	/* A live file may be read between two stores, so the weight can run ahead of the count. */
	double covered = (double)u64_max(finished, tally->weight);
	double scale = ns_per_tick * covered / (double)tally->weight;
	double spread = (double)tally->spread[0] + ldexp((double)tally->spread[1], 64);
	struct estimate e = {
		.ns = (double)tally->total * scale,
		.variance = spread * scale * scale,
		.doubt_ns = (double)tally->doubt * ns_per_tick,
		.removed_ns = (double)tally->removed * scale,
		.removal_error_ns = (double)tally->removed * scale / 2,
		.measured = fmin((double)u64_sub(tally->timed, tally->abandoned), covered),
		.covered = covered,
	};

	*recursive_ns = (double)tally->recursive * scale;
	return e;
}

struct estimate estimate_of_calls(uint64_t calls, const struct sp_timed_calls *timed, double ns_per_tick,
                                  double preempted, bool recursive, double *recursive_ns)
{
	double untimed = (double)u64_sub(u64_sub(calls, timed->open_since != 0), timed->timed);
	struct estimate e = {
		.ns = (double)timed->total * ns_per_tick,
		.timed_ns = (double)timed->total * ns_per_tick,
		.removed_ns = (double)timed->removed * ns_per_tick,
		/* A redirected call in a tight loop is counted at no cost at all. */
		.removal_error_ns = (double)timed->removed * ns_per_tick,
		.measured = (double)u64_sub(timed->timed, timed->abandoned),
		.covered = (double)timed->timed,
	};

	*recursive_ns = (double)timed->recursive * ns_per_tick;
	if (!timed->picked || !timed->picked_weight) {
		e.untimed = recursive ? 0 : untimed;
		e.covered += untimed - e.untimed;
		return e;
	}

	double picked = (double)timed->picked, scale = untimed * ns_per_tick;
	double running_ns = fmax((double)timed->picked_total / (double)timed->picked_weight, 0) * scale;

	e.covered += untimed;
	if (recursive) {
		*recursive_ns += running_ns * (1 + preempted);
		return e;
	}
	e.ns += running_ns * (1 + preempted);
	/* The mean square stands for the variance, which a few calls would understate. */
	e.variance = (double)timed->picked_squares / picked / picked * scale * scale;
	/* A timed call runs with cold predictors and cannot overlap its caller: that is as much as its probes
	 * cost. */
	e.doubt_ns = running_ns * preempted + (double)timed->removed / fmax((double)timed->timed, 1) * scale;
	/* One call that met an interrupt and has a large weight lifts the weighted mean far above the plain
	 * one. */
	e.doubt_ns +=
	        fmax(running_ns - fmax((double)timed->total, 0) / fmax((double)timed->timed, 1) * scale, 0);
	return e;
}

bool estimate_is_complete(const struct estimate *e)
{
	return e->covered - e->measured < 1 && e->untimed < 1;
}

void stack_time_add(struct stack_time *sum, const struct stack_time *part)
{
	sum->ns += part->ns;
	sum->blocked_ns += part->blocked_ns;
	sum->variance += part->variance;
	sum->doubt_ns += part->doubt_ns;
	sum->sample_ns = fmax(sum->sample_ns, part->sample_ns);
}

void estimate_add(struct estimate *sum, const struct estimate *part, double factor)
{
	sum->ns += factor * part->ns;
	sum->timed_ns += factor * part->timed_ns;
	sum->variance += factor * part->variance;
	sum->doubt_ns += factor * part->doubt_ns;
	sum->removed_ns += factor * part->removed_ns;
	sum->removal_error_ns += factor * part->removal_error_ns;
	sum->measured += factor * part->measured;
	sum->covered += factor * part->covered;
	sum->untimed += factor * part->untimed;
}

double estimate_error(const struct estimate *e)
{
	return DEVIATIONS * sqrt(fmax(e->variance, 0)) + fmax(e->doubt_ns, 0) + fmax(e->removal_error_ns, 0);
}

struct prof_time estimate_time(const struct estimate *e)
{
	if (e->covered < 1 && e->measured < 1 && e->ns < 1)
		return (struct prof_time){ 0 };

	double ns = fmax(e->ns, 0);
	double guessed = ns * fmax(e->untimed, 0) / fmax(e->covered, 1);

	return (struct prof_time){
		.ns = u64_round(ns + guessed),
		.error_ns = u64_round(estimate_error(e) + guessed),
		.known = true,
		.estimated = e->measured < e->covered || e->untimed >= 1 || e->doubt_ns >= 1 ||
		             e->removed_ns > NOTABLE_PROBES * ns,
	};
}

static double position_of(double ns)
{
	return fmin(log2(fmax(ns, 1)) * DURATION_STEPS, DURATION_BUCKETS - 1);
}

/* Spreads WEIGHT evenly, on the logarithmic scale, over the durations from LOW to HIGH. */
static void add_range(struct duration_histogram *h, double low, double high, double weight)
{
	double from = position_of(low), to = position_of(high);

	for (int i = (int)from; i <= (int)to; i++) {
		double part = to > from ? (fmin(to, i + 1) - fmax(from, i)) / (to - from) : 1;

		h->weight[i] += (float)(weight * part);
	}
	h->shortest_ns = h->used ? fmin(h->shortest_ns, low) : low;
	h->longest_ns = fmax(h->longest_ns, high);
	h->used = true;
}

void duration_histogram_add(struct duration_histogram *h, const struct sp_durations *now,
                            const struct sp_durations *before, double ns_per_tick)
{
	double longest = (double)now->longest, shortest = fmin((double)now->shortest, longest);

	for (int i = 0; i < SP_DURATION_BUCKETS; i++) {
		uint64_t weight = u64_sub(now->buckets[i], before ? before->buckets[i] : 0);

		if (!weight)
			continue;

		double start = ldexp(1, i + FIRST_BUCKET_LOG2);
		double low = i == 0 ? shortest : fmin(fmax(start, shortest), longest);
		double high = i == SP_DURATION_BUCKETS - 1 ? longest : fmax(fmin(2 * start, longest), low);

		add_range(h, low * ns_per_tick, high * ns_per_tick, (double)weight);
	}
}

static uint64_t percentile(const struct duration_histogram *h, double total, double fraction)
{
	double left = total * fraction;
	int i = 0;

	while (i < DURATION_BUCKETS - 1 && left > h->weight[i])
		left -= h->weight[i++];

	double low = fmax(i, position_of(h->shortest_ns)), high = fmin(i + 1, position_of(h->longest_ns));
	double within = h->weight[i] > 0 ? fmin(left / h->weight[i], 1) : 0;
	double ns = exp2((low + (high - low) * within) / DURATION_STEPS);

	return u64_round(fmin(fmax(ns, h->shortest_ns), h->longest_ns));
}

struct prof_durations duration_histogram_summary(const struct duration_histogram *h)
{
	double total = 0;

	if (!h || !h->used)
		return (struct prof_durations){ 0 };
	for (int i = 0; i < DURATION_BUCKETS; i++)
		total += h->weight[i];
	return (struct prof_durations){
		.known = true,
		.shortest_ns = u64_round(h->shortest_ns),
		.median_ns = percentile(h, total, 0.5),
		.p90_ns = percentile(h, total, 0.9),
		.p99_ns = percentile(h, total, 0.99),
		.longest_ns = u64_round(h->longest_ns),
	};
}
