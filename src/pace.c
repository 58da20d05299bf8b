#include "src/pace.h"

#include "src/ancestry.h"
#include "src/base/clock.h"
#include "src/calibrate.h"
#include "src/setup/settings.h"
#include "src/tally.h"
#include "src/thread.h"

enum {
	GAP_NS = 200000,
	LAPSE_NS = 30000,
	BRIEF_NS = 2000,      /* a cold way through the recorder would distort a shorter call */
	YOUTH_NS = 200000000, /* a younger thread is expected to reach this age */
	REHEARSALS = 2,
	REHEARSED_WEIGHT = 32,
	LEAST_STRIDE_NS = 1000,
	GREATEST_STRIDE_NS = 500000, /* calls this long are always timed */
	GREATEST_VIGIL_NS = 40000000,
	BUDGET = 200, /* timing may take one part in this many of a thread's time */
	WARM_BUDGET = 50,
	CALM_CALLS = 65536,
	BUDGET_CALLS = 128, /* between two checks of that */
	WARM_UP = 4,        /* first calls, which are often slow for good and say nothing of the rest */
	RAMP = 8,           /* a period is at most this fraction of the calls so far */
	ERROR_PARTS = 30,   /* a weighty site aims at a standard error of one part in this many */
	WEIGHTY_PARTS = 32, /* it is weighty if it holds one part in this many of the thread's time */
	RESERVE = 100,      /* that may take one part in this many, */
	DOMINANT_PARTS = 3, /* and beyond it only a site that holds one part in this many keeps its aim */
	BLOCKED_PARTS = 16, /* blocks are looked into if they take one part in this many of the time */
	SERIAL_WAITS = 8,
	SHARE_UNIT = 4096,
	DOUBTED_PARTS = 8,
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
	uint64_t period = power_of(log_of(larger(thread->stride, pace_limits.least_stride)) - typical);

	/* The variance grows by period * squares over the thread's life, while the variance allowed grows by
	 * twice its value. */
	if (site->sum * WEIGHTY_PARTS > age) {
		int growth = age < pace_limits.youth ? log_of(pace_limits.youth) - log_of(age) : 0;

		int aim = log_of(
		        larger(site->sum + site->found, thread->reserve > 0 ? 0 : age / DOMINANT_PARTS));

		period = smaller(period,
		                 power_of(2 * (aim - log_of(ERROR_PARTS)) - squares + LOG_UNIT + growth));
	}
	return (uint32_t)larger(smaller(smaller(period, site->weight / RAMP), PACE_PERIOD_MAX), 1);
}

static int64_t settle(const struct thread_pace *pace, int64_t credit, uint64_t parts, uint64_t now)
{
	int64_t limit = (int64_t)(pace_limits.youth / parts);

	credit += (int64_t)((now - smaller(pace->checked, now)) / parts - pace->spent * probe_costs.timed);
	return credit > limit ? limit : credit < -limit ? -limit : credit;
}

static void check_budget(struct thread_pace *pace, uint64_t now)
{
	int64_t credit = settle(pace, pace->credit, pace_stays_warm(pace) ? WARM_BUDGET : BUDGET, now);
	uint64_t stride = larger(pace->stride, pace_limits.least_stride);

	if (credit < 0 && credit <= pace->credit)
		stride += stride / 2;
	else if (credit >= pace->credit && credit > 0)
		stride -= stride / 4;
	pace->stride = smaller(stride, pace_limits.greatest_stride);
	pace->credit = credit;
	pace->reserve = settle(pace, pace->reserve, RESERVE, now);
	pace->checked = now;
	pace->spent = 0;
}

void pace_poll(struct thread_pace *pace, uint64_t now, uint64_t waits)
{
	uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	uint64_t elapsed = now - pace->polled, on_cpu = clock_ticks_from_ns(cpu_ns - pace->polled_cpu_ns);

	if (pace->polled && cpu_ns > pace->polled_cpu_ns && elapsed > on_cpu + pace_limits.gap / 2) {
		struct absence absence = { elapsed - on_cpu, now, waits - pace->polled_waits };

		*(absence.waits ? &pace->block : &pace->preemption) = absence;
		pace->preempted += absence.waits ? 0 : absence.length;
		/* The budgets are shares of the time on the CPU. */
		pace->checked = smaller(pace->checked + absence.length, now);
	}
	pace->polled = now;
	pace->polled_cpu_ns = cpu_ns;
	pace->polled_waits = waits;
}

__attribute__((noinline)) static void poll_now(struct thread *thread, uint64_t now)
{
	uint64_t overhead = thread->overhead;

	pace_poll(&thread->pace, now, cpu_time_of(RUSAGE_THREAD).waits);
	thread->overhead = overhead + (clock_ticks() - now);
}

void pace_note_gap(struct thread *thread, uint64_t now, bool in_call)
{
	struct thread_pace *pace = &thread->pace;
	uint64_t length = now - thread->last_event;

	if (!pace->thinned)
		return;
	if (length > pace_limits.gap)
		poll_now(thread, now);
	/* A lapse on the CPU is treated as a block, unless the sampler has already found where it went. */
	if (!in_call && pace_stays_warm(pace) &&
	    larger(pace->block.noticed, pace->preemption.noticed) <= thread->last_event)
		pace->block = (struct absence){ length, now, 0 };
}

/* Whether blocks have begun to take a good part of the time. If so, the thread times every call for a while.
 */
static bool suspect(struct thread_pace *thread)
{
	uint64_t length = thread->block.length;

	if (thread->suspected == thread->block.noticed)
		return thread->recurring;
	thread->recurring = thread->block.noticed - thread->suspected < BLOCKED_PARTS * length;
	thread->suspected = thread->block.noticed;
	if (thread->recurring && ++thread->suspicions >= thread->patience) {
		thread->vigil = smaller(BLOCKED_PARTS * length, pace_limits.greatest_vigil) /
		                larger(probe_costs.timed, 1);
		thread->patience *= 4;
	}
	return thread->recurring;
}

/* The thread blocked since this site's last timed call. If the site was in use around then, an untimed call
 * of its own may be where. */
__attribute__((noinline)) static void weigh_block(struct thread_pace *thread, struct tally *tally,
                                                  uint64_t weight)
{
	struct site_pace *site = &tally->pace;
	uint64_t length = thread->block.length, window = clock_ticks() - site->last_end;

	if (site->cleared || site->alarm || length < 4 * site->longest || window < length ||
	    window > 2 * length + pace_limits.gap)
		return;
	if (weight > 1 && (suspect(thread) || thread->block.waits)) {
		site->blames++;
		site->blamed += length;
		tally->record->doubt += length;
	} else if (weight == 1 && site->watched && length > site->blamed / larger(site->blames, 1) / 4) {
		site->cleared = site->blamed;
		tally->record->doubt -= site->blamed;
		site->blamed = site->blames = 0;
		thread->verdict = thread->block.noticed;
	}
}

void pace_finish(struct thread *thread)
{
	const struct absence *block = &thread->pace.block;

	if (!thread->pace.thinned || thread->busy)
		return;
	poll_now(thread, clock_ticks());
	/* One wait is the usual end of a program's work. Many may be a site that has turned to waiting. */
	if (block->noticed <= thread->last_event || block->waits < SERIAL_WAITS)
		return;
	for (const struct counter *counter = NULL; (counter = counters_next(&thread->counters, counter));) {
		struct tally *tally = counter->tally;

		if (tally->pace.thinned && tally->record->calls - tally->settled >= block->waits &&
		    thread->last_event - tally->pace.last_end < pace_limits.gap)
			tally->record->doubt += block->length;
	}
}

static uint32_t random_below(struct thread_pace *pace, uint32_t bound)
{
	pace->random = pace->random * 6364136223846793005ULL + 1442695040888963407ULL;
	return (uint32_t)((pace->random >> 32) * bound >> 32);
}

/* After many untimed calls the way through the recorder is cold, and its cache misses would count as a brief
 * callee's. So the first few timed calls stand only for themselves, and the next one for all that passed. */
static bool rehearse(const struct thread_pace *thread, struct site_pace *site, uint64_t *weight)
{
	if (*weight >= REHEARSED_WEIGHT && !pace_stays_warm(thread) &&
	    site->sum < site->weight * pace_limits.brief)
		site->rehearsals = site->alarm ? 0 : REHEARSALS;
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
		weigh_block(pace, counter->tally, weight);
	bool rehearsal = rehearse(pace, site, &weight);

	site->watched = pace->vigil;
	if (UNLIKELY(pace->vigil)) {
		/* After a verdict, the other sites need only a few calls to get theirs. */
		pace->vigil =
		        (pace->verdict > pace->suspected ? smaller(pace->vigil, BUDGET_CALLS) : pace->vigil) -
		        1;
		return weight;
	}
	if (period > 1 && !rehearsal)
		counter->record->countdown = (int32_t)((period - 1) / 2 + random_below(pace, period + 1));
	if (UNLIKELY(++pace->spent == BUDGET_CALLS))
		check_budget(pace, thread->last_event);
	return weight;
}

static bool was_preempted(struct thread *thread, const struct frame *frame, uint64_t duration, uint64_t now)
{
	const struct absence *preemption = &thread->pace.preemption;

	if (thread->pace.polled != now)
		poll_now(thread, now);
	return preemption->noticed > frame->start && preemption->length > duration / 2 &&
	       preemption->length < duration + duration / 8;
}

static void note_spread(struct sp_tally *record, uint64_t weight, uint64_t deviation)
{
	unsigned __int128 spread = (unsigned __int128)record->spread[1] << 64 | record->spread[0];

	spread += (unsigned __int128)(deviation * weight) * (deviation * (weight - 1));
	record->spread[1] = (uint64_t)(spread >> 64);
	record->spread[0] = (uint64_t)spread;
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
	ancestry_note_thinned(thread, tally);
	thread->pace.thinned++;
	tally->pace.thinned = tally->callee->thinned = true;
	if (!tally->site->thinned)
		site_thin(tally->site);
}

/* Adds time that the site's untimed calls took, which was found by other means than timing. */
static void credit(const struct frame *frame, uint64_t time)
{
	frame->tally->record->total += (int64_t)time;
	if (frame->owner)
		frame->owner->record->children += (int64_t)time;
}

/* Another process may take the CPU during any call alike. So of the time lost that way since the site's last
 * timed call, its untimed calls get the share that they had of the rest. */
static void share_preemption(struct thread *thread, const struct frame *frame)
{
	const struct absence *latest = &thread->pace.preemption;
	struct site_pace *site = &frame->tally->pace;
	uint64_t lost = thread->pace.preempted - site->preempted, window = frame->start - site->last_end;
	uint64_t calls = frame->weight - 1 + site->put_off;

	site->preempted = thread->pace.preempted;
	lost -= latest->noticed > frame->start ? smaller(latest->length, lost) : 0;
	if (!calls || frame->recursive || !site->last_end || site->last_end > frame->start)
		return;
	uint64_t running = larger(window - smaller(lost, window), 1),
	         own = smaller(calls * (uint64_t)pace_mean(site), running);
	uint64_t share = smaller(lost, window) * (own * SHARE_UNIT / running) / SHARE_UNIT;

	credit(frame, share);
	frame->tally->record->doubt += share / DOUBTED_PARTS;
}

/* The site has been caught blocking, so the blocks that it was blamed for were most likely its own. */
static void convict(const struct frame *frame)
{
	struct tally *tally = frame->tally;
	uint64_t blamed = tally->pace.blamed;

	tally->pace.squares += (unsigned __int128)blamed * (blamed / tally->pace.blames);
	tally->pace.blamed = tally->pace.blames = 0;
	tally->pace.sum += blamed;
	tally->record->doubt -= blamed / 2;
	credit(frame, blamed);
}

/* Time lost to another process, or to a sample's signal, says nothing of the site's other calls. */
static bool was_disturbed(struct thread *thread, const struct frame *frame, uint64_t duration, uint64_t now)
{
	uint64_t mean = (uint64_t)pace_mean(&frame->tally->pace);

	if (duration < 2 * mean || !frame->tally->pace.thinned)
		return false;
	if (duration < pace_limits.gap / 2)
		return thread->pace.sampled > frame->start;
	return duration > 16 * mean && was_preempted(thread, frame, duration, now);
}

/* Whether the sampler would have found a call like this had it passed untimed. Then there is no need to time
 * more calls in order to catch such ones. */
static bool outlasts_sample(const struct thread *thread, uint64_t duration, uint64_t start)
{
	const struct absence *block = &thread->pace.block;
	bool blocked = block->noticed > start && block->waits && block->length > duration / 4;

	return thread->pace.sampled > start && 2 * duration > 3 * pace_limits.sample && !blocked;
}

/* Such a call stands only for itself, but the next few are timed in case they are like it. */
static void learn_long_call(struct site_pace *site, uint64_t duration)
{
	site->found += duration;
	site->recent = larger(site->recent, duration);
}

bool pace_observe(struct thread *thread, const struct frame *frame, int64_t signed_duration, uint64_t now)
{
	struct tally *tally = frame->tally;
	struct site_pace *site = &tally->pace;
	uint64_t duration = signed_duration > 0 ? (uint64_t)signed_duration : 0, weight = frame->weight;
	bool random = true;

	if (UNLIKELY(site->preempted != thread->pace.preempted))
		share_preemption(thread, frame);
	site->last_end = now;
	if (site->timed < WARM_UP) {
		site->timed++;
		return true;
	}
	/* The sampler has picked this call, or the blocks that it would stand for are now known. */
	if (UNLIKELY(site->alarm)) {
		if (outlasts_sample(thread, site->alarm, 0))
			learn_long_call(site, site->alarm);
		else
			learn(site, site->alarm, site->alarm, 1);
		site->alarm = 0;
		random = false;
	} else if (UNLIKELY(was_disturbed(thread, frame, duration, now))) {
		return false;
	}
	if (UNLIKELY(duration > pace_limits.gap) && outlasts_sample(thread, duration, frame->start)) {
		learn_long_call(site, duration);
		site->period = 1;
		tally->record->countdown = 0;
		return false;
	}
	if (UNLIKELY(site->blamed) &&
	    duration > smaller(site->blamed / site->blames, pace_limits.gap * 4) / 2 && !frame->recursive) {
		thread->pace.verdict = now;
		convict(frame);
		random = false;
	}
	uint64_t mean = site->weight ? (uint64_t)pace_mean(site) : duration;
	uint64_t deviation = smaller(duration > mean ? duration - mean : mean - duration, 1ULL << 44);

	if (random && weight > 1 && !frame->recursive)
		note_spread(tally->record, weight, deviation);
	learn(site, duration, deviation, random ? weight : 1);
	site->period = choose_period(&thread->pace, site, now);
	if (tally->record->countdown > 2 * (int32_t)site->period)
		tally->record->countdown = (int32_t)random_below(&thread->pace, site->period);
	if (UNLIKELY(site->period > 1 && !site->thinned))
		thin(thread, tally);
	return random;
}

uint64_t pace_silence(const struct thread *thread)
{
	const struct thread_pace *pace = &thread->pace;
	uint64_t silence = pace->sampled - smaller(thread->last_event, pace->sampled);

	if (pace->preemption.noticed > thread->last_event)
		silence -= smaller(pace->preemption.length, silence);
	if (pace->block.noticed > thread->last_event)
		silence -= smaller(pace->block.length, silence);
	return pace->thinned && !thread->busy && silence > pace_limits.gap ? silence : 0;
}

uint64_t pace_sight(struct tally *tally, uint64_t silence, uint64_t periods)
{
	struct site_pace *site = &tally->pace;
	bool again = site->sighted == tally->record->calls;
	uint64_t seen = periods * pace_limits.sample;

	site->sighted = tally->record->calls;
	if (!site->thinned || tally->callee->depth || (!again && (!silence || silence < 4 * site->longest)))
		return 0;
	if (!again)
		seen = smaller(silence, seen);
	else if (!site->alarm)
		seen += pace_limits.sample;
	/* The call began up to a period before its first sample, and ends up to one after its last. */
	if (!site->alarm)
		note_spread(tally->record, 2, pace_limits.sample / 2);
	site->alarm += seen;
	tally->record->countdown = 0;
	tally->record->total += (int64_t)seen;
	return seen;
}
