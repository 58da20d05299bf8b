#include "src/measure/times/absence.h"

#include "src/base/clock.h"
#include "src/measure/counts/tally.h"

enum {
	SHARE_UNIT = 4096,
	DOUBTED_PARTS = 8,
};

void absence_poll(struct thread_pace *pace, uint64_t now, uint64_t waits)
{
	uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	uint64_t elapsed = now - pace->polled, on_cpu = clock_ticks_from_ns(cpu_ns - pace->polled_cpu_ns);

	if (pace->polled && cpu_ns > pace->polled_cpu_ns && elapsed > on_cpu + pace_limits.gap / 2) {
		struct absence absence = { elapsed - on_cpu, now, waits - pace->polled_waits, false };

		*(absence.waits ? &pace->block : &pace->preemption) = absence;
		pace->preempted += absence.waits ? 0 : absence.length;
		/* The budgets are shares of the time on the CPU. */
		pace->checked = smaller(pace->checked + absence.length, now);
	}
	pace->polled = now;
	pace->polled_cpu_ns = cpu_ns;
	pace->polled_waits = waits;
}

void absence_poll_now(struct thread *thread, uint64_t now)
{
	uint64_t overhead = thread->overhead;

	absence_poll(&thread->pace, now, cpu_time_of(RUSAGE_THREAD).waits);
	/* Asking for the CPU time is itself a favourite moment for the kernel to preempt a thread. */
	if (clock_ticks() - now > pace_limits.gap)
		absence_poll(&thread->pace, clock_ticks(), thread->pace.polled_waits);
	thread->overhead = overhead + own_time_since(now);
}

void absence_note_gap(struct thread *thread, uint64_t now, bool in_call)
{
	struct thread_pace *pace = &thread->pace;
	uint64_t length = now - thread->last_event;

	if (!pace->thinned)
		return;
	if (length > pace_limits.gap)
		absence_poll_now(thread, now);
	/* A lapse on the CPU is treated as a block. */
	if (!in_call && pace_stays_warm(pace) &&
	    larger(pace->block.noticed, pace->preemption.noticed) <= thread->last_event)
		pace->block = (struct absence){ length, now, 0,
			                        pace->sampled > thread->last_event + pace_limits.gap };
}

uint64_t absence_silence(const struct thread *thread)
{
	const struct thread_pace *pace = &thread->pace;
	uint64_t silence = pace->sampled - smaller(thread->last_event, pace->sampled);

	if (pace->preemption.noticed > thread->last_event)
		silence -= smaller(pace->preemption.length, silence);
	if (pace->block.noticed > thread->last_event)
		silence -= smaller(pace->block.length, silence);
	return pace->thinned && !thread->busy && silence > pace_limits.gap ? silence : 0;
}

static bool was_preempted(struct thread *thread, const struct frame *frame, uint64_t duration, uint64_t now)
{
	const struct absence *preemption = &thread->pace.preemption;

	if (thread->pace.polled != now)
		absence_poll_now(thread, now);
	return preemption->noticed > frame->start && preemption->length > duration / 2 &&
	       preemption->length < duration + duration / 8;
}

bool absence_disturbed(struct thread *thread, const struct frame *frame, uint64_t duration, uint64_t now)
{
	uint64_t mean = (uint64_t)pace_mean(&frame->tally->pace);

	if (duration < 2 * mean || !frame->tally->pace.thinned)
		return false;
	if (duration < pace_limits.gap / 2)
		return thread->pace.sampled > frame->start;
	return duration > 16 * mean && was_preempted(thread, frame, duration, now);
}

void absence_share_preemption(struct thread *thread, const struct frame *frame)
{
	const struct absence *latest = &thread->pace.preemption;
	struct site_pace *site = &frame->tally->pace;
	uint64_t lost = thread->pace.preempted - site->preempted, window = frame->start - site->last_end;
	uint64_t calls = frame->weight - 1 + site->put_off;

	site->preempted = thread->pace.preempted;
	lost = smaller(lost - (latest->noticed > frame->start ? smaller(latest->length, lost) : 0), window);
	if (!calls || frame->recursive || !site->last_end || site->last_end > frame->start)
		return;
	/* A context switch and a sample's signal take longer than a hot site's whole window. */
	uint64_t running =
	        larger(window - lost - smaller(pace_limits.gap, window - lost), calls * site->spacing);
	uint64_t own = smaller(calls * (uint64_t)pace_mean(site), running);
	uint64_t share = lost * (own * SHARE_UNIT / larger(running, 1)) / SHARE_UNIT;

	tally_add_time(frame->tally, frame->owner, share);
	frame->tally->record->doubt += share / DOUBTED_PARTS;
}
