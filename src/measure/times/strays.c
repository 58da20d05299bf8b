#include "src/measure/times/strays.h"

#include "src/base/clock.h"
#include "src/measure/counts/tally.h"
#include "src/measure/times/absence.h"
#include "src/measure/times/calibrate.h"

enum {
	BLOCKED_PARTS = 16,  /* gaps are looked into if they take one part in this many of the time */
	AFTER_VERDICT = 128, /* calls in which the other sites get theirs */
	SERIAL_WAITS = 8,
	SAMPLER_LATE = 8, /* periods */
};

enum gap_kind {
	LAPSE = 1, /* on the CPU */
	WAIT = 2,
};

/* Whether gaps have begun to take a good part of the time, which may start a vigil. */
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

static void acquit(struct thread_pace *thread, struct tally *tally, enum gap_kind kind)
{
	struct site_pace *site = &tally->pace;

	thread->verdict = thread->block.noticed;
	site->cleared_of |= site->blamed_for & kind;
	if (site->blamed_for != kind)
		return;
	tally->record->doubt -= site->blamed;
	site->blamed = site->blames = site->blamed_for = 0;
}

void strays_weigh_block(struct thread_pace *thread, struct tally *tally, uint64_t weight)
{
	struct site_pace *site = &tally->pace;
	uint64_t length = thread->block.length, window = clock_ticks() - site->last_end;
	enum gap_kind kind = thread->block.waits ? WAIT : LAPSE;

	if (site->cleared_of & kind || site->alarm || length < 4 * site->longest || window < length ||
	    window > 2 * length + pace_limits.gap)
		return;
	if (thread->block.sampled || (weight == 1 && site->watched)) {
		if (length > site->blamed / larger(site->blames, 1) / 4)
			acquit(thread, tally, kind);
	} else if (weight > 1 && (suspect(thread) || kind == WAIT)) {
		site->blames++;
		site->blamed += length;
		site->blamed_for |= kind;
		tally->record->doubt += length;
	}
}

bool strays_keep_vigil(struct thread_pace *thread, struct site_pace *site)
{
	site->watched = thread->vigil;
	if (thread->vigil && thread->verdict > thread->suspected)
		thread->vigil = smaller(thread->vigil, AFTER_VERDICT);
	thread->vigil -= site->watched;
	return site->watched;
}

bool strays_convict(struct thread *thread, const struct frame *frame, uint64_t duration, uint64_t now)
{
	struct site_pace *site = &frame->tally->pace;
	uint64_t blamed = site->blamed, typical = blamed / site->blames;

	if (frame->recursive || duration <= larger(typical / 4, smaller(typical, pace_limits.gap * 4) / 2))
		return false;
	thread->pace.verdict = now;
	site->squares += (unsigned __int128)blamed * typical;
	site->sum += blamed;
	site->blamed = site->blames = site->blamed_for = 0;
	frame->tally->record->doubt -= blamed / 2;
	tally_add_time(frame->tally, frame->owner, blamed);
	return true;
}

bool strays_outlasts_sample(const struct thread *thread, uint64_t duration, uint64_t start)
{
	const struct absence *block = &thread->pace.block;
	bool blocked = block->noticed > start && block->waits && block->length > duration / 4;

	return thread->pace.sampled > start && 2 * duration > 3 * pace_limits.sample && !blocked;
}

uint64_t strays_sight(struct tally *tally, uint64_t silence, uint64_t periods)
{
	struct site_pace *site = &tally->pace;
	bool again = site->sighted == tally->record->calls;
	uint64_t seen = periods * pace_limits.sample;

	site->seen += seen;
	site->sighted = tally->record->calls;
	if (!site->thinned || tally->callee->depth || (!again && (!silence || silence < 4 * site->longest)))
		return 0;
	if (!again)
		seen = smaller(silence, seen);
	else if (!site->alarm)
		seen += pace_limits.sample;
	/* The call began up to a period before its first sample, and ends up to one after its last. */
	if (!site->alarm)
		tally_add_spread(tally->record, 2, pace_limits.sample / 2);
	site->alarm += seen;
	tally->record->countdown = 0;
	tally->record->total += (int64_t)seen;
	return seen;
}

/* Within a factor of 1.5. */
static uint64_t square_root(uint64_t value)
{
	return 1ULL << (64 - __builtin_clzll(value)) / 2;
}

uint64_t strays_credible_weight(struct thread *thread, const struct tally *tally, uint64_t duration,
                                uint64_t weight, uint64_t now)
{
	const struct site_pace *site = &tally->pace;
	uint64_t period = pace_limits.sample, waits = thread->pace.polled_waits;
	uint64_t unexplained = site->seen - smaller(site->claimed, site->seen);
	/* A callee that leaves by a tail call has no frame for the sampler to see. */
	bool visible = tally->site->direct || !tally->site->callee->makes_tail_calls;

	if (!period || !visible || now - thread->pace.sampled > SAMPLER_LATE * period ||
	    (weight - 1) * duration < unexplained + 2 * square_root(site->seen / period + 1) * period)
		return weight;
	absence_poll_now(thread, now);
	return thread->pace.polled_waits == waits && thread->pace.block.noticed != now
	               ? 1 + unexplained / duration
	               : weight;
}

/* The thread has waited so often and for so long since its last clock reading, perhaps in untimed calls. */
static void doubt_last_calls(struct thread *thread, uint64_t waits, uint64_t length)
{
	for (const struct counter *counter = NULL; (counter = counters_next(&thread->counters, counter));) {
		struct tally *tally = counter->tally;
		const struct site_pace *site = &tally->pace;

		if (site->thinned && tally->site->callee->may_sleep &&
		    (!(site->cleared_of & WAIT) || waits >= SERIAL_WAITS) &&
		    tally->record->calls - tally->accounted >= waits && site->last_end > thread->top->start &&
		    thread->last_event - site->last_end < pace_limits.gap)
			tally->record->doubt += length;
	}
}

void strays_finish(struct thread *thread)
{
	const struct absence *block = &thread->pace.block;

	if (!thread->pace.thinned || thread->busy)
		return;
	absence_poll_now(thread, clock_ticks());
	if (block->noticed > thread->last_event && block->waits)
		doubt_last_calls(thread, block->waits, block->length);
}

void strays_leave_behind(struct thread *thread)
{
	uint64_t last_seen = larger(thread->last_event, thread->pace.sampled), now = clock_ticks();

	if (thread->pace.thinned &&
	    now > last_seen + SAMPLER_LATE * larger(pace_limits.sample, pace_limits.gap))
		doubt_last_calls(thread, 1, now - last_seen);
}
