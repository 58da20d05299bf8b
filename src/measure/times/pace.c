#include "src/measure/times/pace.h"

#include "src/measure/times/calibrate.h"
#include "src/setup/settings.h"

enum {
	BUDGET_PARTS = 256, /* of a thread's CPU time, and of a function's own, may go to timing */
	CREDIT_NS = 1000000,
	LONG_ENOUGH_NS = 16000,
	ALWAYS_LONG_ENOUGH = 16, /* times that, whatever the debt */
	BRIEF_NS = 2000,         /* a cold way through the recorder would distort a shorter call */
	FIRST_CALLS = 4,
	HOT_CALLS = 64,
	RAMP = 8, /* a hot site times one call in this part of its calls so far */
	LEAST_REST = 32,
	PERIOD_MAX = 8192,
};

/* In ticks. */
static struct {
	int64_t credit;
	uint64_t long_enough, brief;
} limits;

/* Wall time would let timing take much of a thread that seldom has a core. */
static uint64_t time_run(uint64_t now)
{
	return settings.sample_period_ns ? this_thread->sampled : now;
}

void pace_begin(struct pace *pace)
{
	limits.credit = (int64_t)clock_ticks_from_ns(CREDIT_NS);
	limits.long_enough = clock_ticks_from_ns(LONG_ENOUGH_NS);
	limits.brief = clock_ticks_from_ns(BRIEF_NS);
	*pace = (struct pace){ .credit = limits.credit,
		               .refilled = time_run(clock_ticks()),
		               .random = clock_ticks() };
}

int32_t pace_rest(const struct tally *tally)
{
	return (int32_t)smaller(larger(2 * tally->record->calls, LEAST_REST), PERIOD_MAX);
}

static void refill(struct pace *pace, uint64_t now)
{
	uint64_t earned = excess(now, pace->refilled) / BUDGET_PARTS;

	pace->refilled += earned * BUDGET_PARTS;
	pace->credit += (int64_t)earned;
	if (pace->credit > limits.credit)
		pace->credit = limits.credit;
	else if (pace->credit < -2 * limits.credit)
		pace->credit = -2 * limits.credit;
}

static bool takes_at_least(const struct activity *callee, uint64_t ticks)
{
	return callee && callee->timed && callee->ticks >= callee->timed * ticks;
}

/* These may run up a debt, so that picks at random give way first. */
static bool is_wanted(const struct pace *pace, const struct tally *tally, const struct activity *callee)
{
	if (tally->site->may_hide_tail_calls && tally->record->calls <= FIRST_CALLS)
		return true;
	if (pace->credit < -limits.credit)
		return takes_at_least(callee, ALWAYS_LONG_ENOUGH * limits.long_enough);
	return !callee || callee->timed < FIRST_CALLS || takes_at_least(callee, limits.long_enough);
}

static uint32_t period_for(const struct pace *pace, const struct tally *tally, const struct activity *callee)
{
	uint64_t calls = tally->record->calls;
	uint64_t period = calls < HOT_CALLS ? 1 : smaller(calls / RAMP, PERIOD_MAX);

	if (pace->credit > limits.credit / 2 && callee && callee->ticks)
		period =
		        smaller(period, 1 + BUDGET_PARTS * probe_costs.timed * callee->timed / callee->ticks);
	return (uint32_t)period;
}

/* At random, so that no pattern in the calls can hide from it. */
static int32_t countdown_for(struct pace *pace, uint32_t period)
{
	pace->random = pace->random * 6364136223846793005ULL + 1442695040888963407ULL;
	return period == 1 ? 0 : (int32_t)((period - 1) / 2 + ((pace->random >> 32) * (period + 1) >> 32));
}

struct choice pace_choose(struct pace *pace, struct tally *tally, const struct activity *callee,
                          uint64_t passed, uint64_t now)
{
	struct timed_tally *timed = tally->timed;
	uint32_t weight = (uint32_t)smaller(passed + (timed ? timed->put_off : 0), 4 * PERIOD_MAX);

	refill(pace, time_run(now));
	if (timed)
		timed->put_off = 0;
	if (is_wanted(pace, tally, callee))
		return (struct choice){ .timed = true, .weight = weight };
	/* Without samples, timed calls are all there is. */
	if (pace->credit < 0 && settings.sample_period_ns)
		return (struct choice){ .countdown = pace_rest(tally) };
	if (timed && passed >= RAMP && !takes_at_least(callee, limits.brief)) {
		timed->put_off = weight;
		return (struct choice){ .timed = true };
	}
	return (struct choice){ true, weight, countdown_for(pace, period_for(pace, tally, callee)) };
}
