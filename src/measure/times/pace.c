#include "src/measure/times/pace.h"

#include "src/base/clock.h"
#include "src/measure/counts/tally.h"
#include "src/setup/settings.h"
#include "src/measure/thread.h"
#include "src/measure/times/absence.h"
#include "src/measure/times/ancestry.h"
#include "src/measure/times/calibrate.h"
#include "src/measure/times/strays.h"

enum {
	GAP_NS = 200000,
	LAPSE_NS = 30000,
	BRIEF_NS = 2000,      /* a cold way through the recorder would distort a shorter call */
	YOUTH_NS = 200000000, /* a younger thread is expected to reach this age */
	LEAST_STRIDE_NS = 1000,
	GREATEST_STRIDE_NS = 500000, /* calls this long are always timed */
	GREATEST_VIGIL_NS = 40000000,

	/* Each of these stands for one part in so many. */
	BUDGET = 200,       /* of a thread's time, for timing */
	WARM_BUDGET = 100,  /* the same, where the calibrated cost is the whole cost */
	WEIGHTY_PARTS = 32, /* of that time make a site weighty */
	ERROR_PARTS = 30,   /* of its own time is the standard error that a weighty site aims at */
	RESERVE = 100,      /* of the thread's time may go to that aim */
	DOMINANT_PARTS = 3, /* of it let a site keep its aim beyond the reserve */
	RAMP = 8,           /* of a site's calls so far is its longest period */
	STEEP_RAMP = 2,     /* the same among many hot sites, once it has had STEEP_FROM calls */
	STEEP_FROM = 24,

	BUDGET_CALLS = 128, /* between two checks of the budgets */
	WARM_UP = 4,        /* first calls, which are often slow and say nothing of the rest */
	REHEARSED_WEIGHT = 4,
	COLD_WEIGHT = 32,
	COLD_REHEARSALS = 2,
	VERY_BRIEF_PARTS = 8,
	OUTLIER_MEANS = 8,
	CALM_CALLS = 65536,
	LOG_UNIT = 16,
};

struct pace_limits pace_limits = { .gap = UINT64_MAX, .lapse = UINT64_MAX };

void pace_start(void)
{
	pace_limits = (struct pace_limits){
		.gap = clock_ticks_from_ns(GAP_NS),
		.lapse = clock_ticks_from_ns(LAPSE_NS),
		.sample = clock_ticks_from_ns(settings.sample_period_ns),
		.brief = clock_ticks_from_ns(BRIEF_NS),
		.youth = clock_ticks_from_ns(YOUTH_NS),
		.least_stride = clock_ticks_from_ns(LEAST_STRIDE_NS),
		.greatest_stride = clock_ticks_from_ns(GREATEST_STRIDE_NS),
		.greatest_vigil = clock_ticks_from_ns(GREATEST_VIGIL_NS),
	};
}

void pace_start_thread(struct thread_pace *pace)
{
	pace->born = pace->checked = clock_ticks();
	pace->random = pace->born * 0x9e3779b97f4a7c15ULL;
	pace->patience = 1;
}

/* LOG_UNIT times the binary logarithm, straight between powers of two. The program's floating-point
 * registers may not be touched, and no period needs more precision than this. */
static int log_of(unsigned __int128 value)
{
	uint64_t high = (uint64_t)(value >> 64), word = high ? high : (uint64_t)value | 1;
	int zeros = __builtin_clzll(word);

	return (high ? 127 - zeros : 63 - zeros) * LOG_UNIT + (int)(word << zeros >> 59 & (LOG_UNIT - 1));
}

static uint64_t power_of(int log)
{
	return log < 0 ? 0
	               : (uint64_t)(LOG_UNIT + log % LOG_UNIT) << smaller((unsigned)log / LOG_UNIT, 32) >> 4;
}

int64_t pace_mean(const struct site_pace *pace)
{
	return (int64_t)(pace->sum / larger(pace->weight, 1));
}

static uint32_t choose_period(const struct thread_pace *thread, const struct site_pace *site, uint64_t now)
{
	int squares = log_of(site->squares), sum = log_of(site->sum), weight = log_of(site->weight);
	int typical = (squares - weight) / 2, recent = log_of(site->recent) - 2 * LOG_UNIT;
	uint64_t age = now - thread->born;

	typical = typical > sum - weight ? typical : sum - weight;
	typical = typical > recent ? typical : recent;
	typical = typical > 0 ? typical : 0; /* a coarse clock reads most short calls as 0 */
	uint64_t period = power_of(log_of(larger(thread->stride, pace_limits.least_stride)) - typical);

	/* The variance grows by period * squares over the thread's life, while the variance allowed grows by
	 * twice its value. */
	if (site->sum * WEIGHTY_PARTS > age) {
		int growth = age < pace_limits.youth ? log_of(pace_limits.youth) - log_of(age) : 0;

		/* No number of timed calls makes the mean surer than the calibration is. */
		uint64_t floor = larger(site->weight * probe_costs.inside / 4,
		                        thread->reserve > 0 ? 0 : age / DOMINANT_PARTS);
		int aim = log_of(larger(site->sum + site->found, floor));

		period = smaller(period,
		                 power_of(2 * (aim - log_of(ERROR_PARTS)) - squares + LOG_UNIT + growth));
	}
	uint64_t ramp = pace_stays_warm(thread) || site->weight < STEEP_FROM ? RAMP : STEEP_RAMP;

	return (uint32_t)larger(smaller(smaller(period, site->weight / ramp), PACE_PERIOD_MAX), 1);
}

static int64_t update_credit(const struct thread_pace *pace, int64_t credit, uint64_t parts, uint64_t now)
{
	int64_t limit = (int64_t)(pace_limits.youth / parts);

	credit += (int64_t)((now - smaller(pace->checked, now)) / parts - pace->spent * probe_costs.timed);
	return credit > limit ? limit : credit < -limit ? -limit : credit;
}

static void check_budget(struct thread_pace *pace, uint64_t now)
{
	int64_t credit = update_credit(pace, pace->credit, pace_stays_warm(pace) ? WARM_BUDGET : BUDGET, now);
	uint64_t stride = larger(pace->stride, pace_limits.least_stride);

	if (credit < 0 && credit <= pace->credit)
		stride += stride / 2;
	else if (credit >= pace->credit && credit > 0)
		stride -= stride / 4;
	pace->stride = smaller(stride, pace_limits.greatest_stride);
	pace->credit = credit;
	pace->reserve = update_credit(pace, pace->reserve, RESERVE, now);
	pace->checked = now;
	pace->spent = 0;
}

static uint32_t random_below(struct thread_pace *pace, uint32_t bound)
{
	pace->random = pace->random * 6364136223846793005ULL + 1442695040888963407ULL;
	return (uint32_t)((pace->random >> 32) * bound >> 32);
}

/* After untimed calls the way through the recorder costs about 15 ns more than calibrated, and far more once
 * it has left the caches. That would count as a brief callee's time. */
static unsigned rehearsals_for(const struct thread_pace *thread, const struct site_pace *site,
                               uint64_t weight)
{
	if (site->alarm)
		return 0;
	if (weight >= COLD_WEIGHT && !pace_stays_warm(thread))
		return site->sum < site->weight * pace_limits.brief ? COLD_REHEARSALS : 0;
	return site->sum < site->weight * pace_limits.brief / VERY_BRIEF_PARTS;
}

/* So the first timed calls may stand only for themselves, and the next one for all that passed. */
static bool rehearse(const struct thread_pace *thread, struct site_pace *site, uint64_t *weight)
{
	if (*weight >= REHEARSED_WEIGHT)
		site->rehearsals = rehearsals_for(thread, site, *weight);
	if (!site->rehearsals) {
		*weight += site->put_off;
		site->put_off = 0;
		return false;
	}
	site->rehearsals--;
	site->put_off += *weight - 1;
	*weight = 1;
	return true;
}

uint64_t pace_enter(struct thread *thread, struct counter *counter, uint64_t weight)
{
	struct thread_pace *pace = &thread->pace;
	struct site_pace *site = &counter->tally->pace;
	uint32_t period = site->period;

	if (UNLIKELY(pace->block.noticed > site->last_end))
		strays_weigh_block(pace, counter->tally, weight);
	bool rehearsal = rehearse(pace, site, &weight);

	if (strays_keep_vigil(pace, site))
		return weight;
	if (period > 1 && !rehearsal)
		counter->record->countdown = (int32_t)((period - 1) / 2 + random_below(pace, period + 1));
	if (UNLIKELY(++pace->spent == BUDGET_CALLS))
		check_budget(pace, thread->last_event);
	return weight;
}

/* One long call keeps a site closely timed only until that has cost about as much as the call took. */
static void learn(struct site_pace *site, uint64_t duration, uint64_t deviation, uint64_t weight)
{
	site->weight += weight;
	site->sum += weight * duration;
	site->squares += (unsigned __int128)deviation * deviation * weight;
	site->recent = larger(duration, site->recent - site->recent / 4);
	site->longest = larger(site->longest, duration);
	if (duration > site->longest / 4) {
		site->calm = 0;
	} else if (++site->calm > CALM_CALLS && site->calm * probe_costs.timed > 8 * site->longest) {
		site->calm = 0;
		site->longest /= 2;
		site->squares /= 4;
	}
}

static void thin(struct thread *thread, struct tally *tally)
{
	if (!thread->pace.thinned)
		absence_poll_now(thread, clock_ticks());
	ancestry_note_thinned(thread, tally);
	thread->pace.thinned++;
	tally->pace.thinned = tally->callee->thinned = true;
	if (!tally->site->thinned)
		site_thin(tally->site);
}

/* Such a call stands only for itself, but the next few are timed in case they are like it. */
static void learn_long_call(struct site_pace *site, uint64_t duration)
{
	site->found += duration;
	site->recent = larger(site->recent, duration);
}

uint64_t pace_observe(struct thread *thread, const struct frame *frame, int64_t signed_duration, uint64_t now)
{
	struct tally *tally = frame->tally;
	struct site_pace *site = &tally->pace;
	uint64_t duration = signed_duration > 0 ? (uint64_t)signed_duration : 0, weight = frame->weight;

	if (UNLIKELY(site->preempted != thread->pace.preempted))
		absence_share_preemption(thread, frame);
	else if (weight > 1 && !site->put_off)
		site->spacing = (frame->start - smaller(site->last_end, frame->start)) / weight;
	site->last_end = now;
	if (site->timed < WARM_UP) {
		site->timed++;
		return weight;
	}
	/* The sampler has picked this call, or the blocks that it would stand for are now known. */
	if (UNLIKELY(site->alarm)) {
		if (strays_outlasts_sample(thread, site->alarm, 0))
			learn_long_call(site, site->alarm);
		else
			learn(site, site->alarm, site->alarm, 1);
		site->claimed += site->alarm;
		site->alarm = 0;
		weight = 1;
	} else if (UNLIKELY(absence_disturbed(thread, frame, duration, now))) {
		return 1;
	}
	if (UNLIKELY(duration > pace_limits.gap) && strays_outlasts_sample(thread, duration, frame->start)) {
		learn_long_call(site, duration);
		site->period = 1;
		tally->record->countdown = 0;
		return 1;
	}
	if (UNLIKELY(site->blamed) && strays_convict(thread, frame, duration, now))
		weight = 1;
	uint64_t mean = site->weight ? (uint64_t)pace_mean(site) : duration;
	uint64_t deviation = smaller(duration > mean ? duration - mean : mean - duration, 1ULL << 44);

	if (UNLIKELY(duration > OUTLIER_MEANS * mean) && weight > 1)
		weight = strays_credible_weight(thread, tally, duration, weight, now);
	if (weight > 1 && !frame->recursive)
		tally_add_spread(tally->record, weight, deviation);
	site->claimed += (weight - 1) * duration + (frame->weight - weight) * mean;
	learn(site, duration, deviation, weight);
	site->period = choose_period(&thread->pace, site, now);
	if (tally->record->countdown > 2 * (int32_t)site->period)
		tally->record->countdown = (int32_t)random_below(&thread->pace, site->period);
	if (UNLIKELY(site->period > 1 && !site->thinned))
		thin(thread, tally);
	return weight;
}
