#include "src/measure/times/timing.h"

#include "src/base/clock.h"
#include "src/measure/counts/tally.h"
#include "src/setup/settings.h"
#include "src/measure/times/absence.h"
#include "src/measure/times/ancestry.h"
#include "src/measure/times/calibrate.h"
#include "src/measure/times/strays.h"
#include "src/patch/thunks.h"

enum {
	HOT_CALLS = 512,
	UNTIMED_STRIDE = 8192, /* how often calls that are not timed still pay for their counting */
	REFUSED_STRIDE = 64,
	TAIL_CHAIN_MAX = 8,
	REFRESHED_FRAMES = 64,
	GUESSED_CALLS = 2, /* most sites have no more, and unwinding would take longer than they do */
};

#define COLD static __attribute__((noinline, cold))

static bool is_paced(void)
{
	return settings.timing == SP_TIMING_AUTO;
}

/* Where few calls are timed, it pays to keep the CPU from running the clock ahead of a short one. */
static inline uint64_t read_clock(void)
{
	return is_paced() ? clock_ticks_in_order() : clock_ticks();
}

void timing_start_thread(struct thread *thread)
{
	thread->frames[0].sp = UINTPTR_MAX;
	thread->last_frame = &thread->frames[FRAMES_MAX - 1];
	pace_start_thread(&thread->pace);
	thread->top = thread->frames;
}

static inline void note_duration(struct sp_durations *record, int64_t duration, uint64_t weight)
{
	uint64_t ticks = duration > 0 ? (uint64_t)duration : 0;

	record->buckets[smaller(60 - (unsigned)__builtin_clzll(ticks | 8), SP_DURATION_BUCKETS - 1)] +=
	        weight;
	if (UNLIKELY(ticks < record->shortest))
		record->shortest = ticks;
	if (UNLIKELY(ticks > record->longest))
		record->longest = ticks;
}

static inline void account(const struct frame *frame, int64_t duration, uint64_t weight)
{
	struct sp_tally *record = frame->tally->record;
	int64_t time = duration * (int64_t)weight;

	if (frame->recursive)
		record->recursive += time;
	else
		record->total += time;
	record->weight += weight;
	if (frame->owner)
		frame->owner->record->children += time;
	note_duration(frame->callee->record, duration, weight);
}

/* The innermost timed call, or NULL. It is read once, because a handler that wrongly took the thread for
 * free (see claim) may change it at any moment: that may spoil a figure, but every frame stays fit to use. */
static inline struct frame *innermost(struct thread *thread)
{
	struct frame *top = __atomic_load_n(&thread->top, __ATOMIC_RELAXED);

	return top == thread->frames ? NULL : top;
}

static inline void pop(struct thread *thread, struct frame *frame)
{
	thread->top = frame - 1;
	frame->callee->depth--;
	if (!frame->recursive)
		frame->tally->record->open_since = 0;
}

/* Twice the error of one measurement. Without fences a callee overlaps the recorder's work, and with cold
 * caches that work takes longer than it did in calibration. */
static inline uint64_t uncertainty(const struct thread *thread)
{
	return !is_paced()                      ? probe_costs.inside
	       : pace_stays_warm(&thread->pace) ? probe_costs.inside / 12
	                                        : probe_costs.inside / 2;
}

/* The stack is back at SP, so a released call above that may have lasted until now. */
static inline void end_released_call(struct thread *thread, uintptr_t sp)
{
	struct released_call *call = &thread->released;

	if (UNLIKELY(call->record) && call->sp <= sp) {
		call->record->doubt += clock_ticks() - call->since;
		call->record = NULL;
	}
}

COLD void check_ancestry(struct thread *thread, struct frame *frame)
{
	const struct thunk *thunk = thunk_at(frame->tally->thunk);

	if (!thunk)
		return;
	struct ancestry ancestry =
	        ancestry_of(thread, frame->tally, thunk->return_address, frame->sp, frame->fp);

	frame->owner = ancestry.owner;
	frame->recursive |= ancestry.recursive;
}

/* The stack of a call that has not RETURNED just now may be gone. */
static void close_top(struct thread *thread, uint64_t now, bool returned)
{
	struct frame *frame = innermost(thread);

	if (UNLIKELY(!frame))
		return;
	struct tally *tally = frame->tally;
	int64_t elapsed = (int64_t)(now - frame->start - probe_costs.inside);
	uint64_t weight = frame->weight;
	/* Counting is charged in lumps, of which a short call can hold no more than its own length. */
	uint64_t removed = smaller(thread->overhead - frame->overhead, elapsed > 0 ? (uint64_t)elapsed : 0);
	int64_t duration = elapsed - (int64_t)removed;

	pop(thread, frame);
	end_released_call(thread, frame->sp);
	if (returned && frame->ancestry_guessed && duration > (int64_t)pace_limits.lapse)
		check_ancestry(thread, frame);
	if (is_paced() && (weight = pace_observe(thread, frame, duration, now)) < frame->weight)
		account(frame, pace_mean(&tally->pace), frame->weight - weight);
	account(frame, duration, weight);
	tally->record->timed++;
	if (!frame->recursive)
		tally->record->removed += weight * (removed + uncertainty(thread));
	thread->overhead += probe_costs.timed;
}

/* The call ended unseen, some time after the thread's last event; or a coroutine has been left in it. */
static void abandon_top(struct thread *thread, uint64_t now)
{
	const struct frame *frame = innermost(thread);

	if (!frame)
		return;
	frame->tally->record->abandoned++;
	if (!frame->recursive)
		frame->tally->record->doubt += now - smaller(thread->last_event, now);
	close_top(thread, larger(thread->last_event, frame->start), false);
}

/* Whether the code at SP comes after the code that ran at EARLIER, and not in its middle. A signal handler's
 * alternate stack may lie above what it interrupts, even inside the thread's own stack. */
static bool is_past(const struct thread *thread, uintptr_t sp, uintptr_t earlier)
{
	if (range_holds(thread->signal_stack, sp) && !range_holds(thread->signal_stack, earlier))
		return false;
	return earlier <= sp && (sp <= thread->stack.high || earlier > thread->stack.high);
}

/* The same where a handler may have been left by a jump. */
static bool has_left(const struct thread *thread, uintptr_t sp, uintptr_t earlier)
{
	return is_past(thread, sp, earlier) ||
	       (range_holds(thread->signal_stack, earlier) && !range_holds(thread->signal_stack, sp));
}

/* Whether the thread is free to time; if so, it is busy until the caller says otherwise. A handler that
 * leaves by a jump leaves the mark behind, which shows once the stack is back above it. A handler
 * on a stack that the recorder was not told of looks the same. */
static bool claim(struct thread *thread, uintptr_t sp)
{
	if (!thread->top || (thread->busy && !has_left(thread, sp, thread->busy)))
		return false;
	thread->busy = sp;
	SIGNAL_FENCE();
	return true;
}

static inline void release(struct thread *thread)
{
	SIGNAL_FENCE();
	thread->busy = 0;
}

static void push(struct thread *thread, struct counter *counter, uintptr_t sp, uintptr_t fp)
{
	struct tally *tally = counter->tally;
	struct frame *frame = __atomic_load_n(&thread->top, __ATOMIC_RELAXED);
	struct ancestry ancestry = { frame->callee, false };
	uint64_t weight = 1;
	bool guessed = false;

	frame += frame != thread->last_frame;
	counter->record->countdown = 0;
	end_released_call(thread, sp);
	if (is_paced()) {
		uint64_t arrival = clock_ticks();

		if (UNLIKELY(arrival - thread->last_event > pace_limits.lapse))
			absence_note_gap(thread, arrival, false);
		weight = counter->record->calls - tally->accounted;
		tally->accounted += weight;
		weight = smaller(larger(weight, 1), 2 * PACE_PERIOD_MAX);
		if (thread->pace.thinned && thread->top->sp != sp) {
			guessed = tally->record->timed < GUESSED_CALLS && tally->thunk;
			ancestry = guessed ? ancestry_guess(thread, tally)
			                   : ancestry_of(thread, tally, counter->return_address, sp, fp);
		}
		if (weight > 1 && tally->accounted > HOT_CALLS)
			counters_promote(counter, weight);
		thread->overhead += weight * probe_costs.count >> COST_FRACTION_BITS;
		weight = pace_enter(thread, counter, weight);
	}
	bool recursive = tally->callee->depth++ || ancestry.recursive;

	*frame = (struct frame){ sp,
		                 0,
		                 thread->overhead,
		                 tally,
		                 tally->callee,
		                 ancestry.owner,
		                 (uint32_t)weight,
		                 recursive,
		                 guessed,
		                 fp };
	uint64_t now = read_clock();

	frame->start = now;
	if (!recursive)
		tally->record->open_since = now;
	thread->last_event = now;
	SIGNAL_FENCE();
	thread->top = frame;
}

static bool chain_is_long(const struct thread *thread, uintptr_t sp)
{
	return thread->top - thread->frames >= TAIL_CHAIN_MAX && thread->top[1 - TAIL_CHAIN_MAX].sp == sp;
}

static uintptr_t let_pass(struct thread *thread, struct counter *counter, int32_t calls)
{
	uint64_t passed = counter->record->calls - counter->tally->accounted;

	counter->tally->accounted += passed;
	counter->record->countdown = calls;
	thread->overhead += passed * probe_costs.count >> COST_FRACTION_BITS;
	return 0;
}

static uintptr_t never_time(struct thread *thread, struct counter *counter)
{
	uint64_t calls = counter->record->calls;

	if (calls > HOT_CALLS && claim(thread, (uintptr_t)&calls)) {
		counters_promote(counter, UNTIMED_STRIDE);
		release(thread);
	}
	return let_pass(thread, counter, calls > HOT_CALLS ? UNTIMED_STRIDE : HOT_CALLS);
}

COLD uintptr_t enter_carefully(struct counter *counter, uintptr_t *return_address, uintptr_t sp, uintptr_t fp)
{
	struct thread *thread = this_thread;
	struct tally *tally = counter->tally;
	bool tail_call = tally->site->route == SITE_UNDER_THUNK;

	if (tally->site->route == SITE_RELEASING) {
		timing_release(return_address, sp);
		return let_pass(thread, counter, 0);
	}
	if ((!tally->thunk && !tail_call) || !may(MAY_TIME))
		return never_time(thread, counter);
	if (!claim(thread, sp))
		return let_pass(thread, counter, 0);
	while (is_past(thread, sp - tail_call, thread->top->sp))
		abandon_top(thread, clock_ticks());
	if (thread->top == thread->last_frame || chain_is_long(thread, sp)) {
		release(thread);
		return let_pass(thread, counter, REFUSED_STRIDE);
	}
	push(thread, counter, sp, fp);
	release(thread);
	return tally->thunk;
}

uintptr_t timing_enter(struct counter *counter, uintptr_t *return_address, uintptr_t sp, uintptr_t fp)
{
	struct thread *thread = this_thread;
	uintptr_t thunk = counter->tally->thunk;

	if (UNLIKELY(!thunk || !may(MAY_TIME) || thread->busy || thread->top->sp <= sp ||
	             thread->top == thread->last_frame))
		return enter_carefully(counter, return_address, sp, fp);
	thread->busy = sp;
	SIGNAL_FENCE();
	push(thread, counter, sp, fp);
	release(thread);
	return thunk;
}

static bool has_frame(const struct thread *thread, uintptr_t sp)
{
	for (const struct frame *frame = thread->top; frame > thread->frames; frame--)
		if (frame->sp == sp)
			return true;
	return false;
}

/* Ends a call and those that it made by tail calls. */
static void close_chain(struct thread *thread, uintptr_t sp, uint64_t now, bool returned)
{
	uint64_t overhead = thread->overhead, later = 0;

	while (thread->top->sp == sp) {
		close_top(thread, now, returned);
		/* Of an inner call's cost, only the half that went before its start lies within the outer
		 * ones. */
		thread->overhead = overhead += probe_costs.timed / 2;
		later += probe_costs.timed / 2;
	}
	thread->overhead += later;
	thread->last_event = now;
}

COLD void leave_carefully(struct thread *thread, uintptr_t sp, uint64_t now)
{
	if (!claim(thread, sp))
		return;
	if (has_frame(thread, sp)) {
		while (innermost(thread) && thread->top->sp != sp)
			abandon_top(thread, now);
		close_chain(thread, sp, now, true);
	}
	release(thread);
}

void timing_leave(uintptr_t sp)
{
	if (!may(MAY_TIME))
		return;
	uint64_t now = read_clock();
	struct thread *thread = this_thread;
	const struct frame *top = thread->top;

	if (UNLIKELY(!top || top->sp != sp || top[-1].sp == sp || thread->busy)) {
		leave_carefully(thread, sp, now);
		return;
	}
	thread->busy = sp;
	SIGNAL_FENCE();
	if (is_paced() && UNLIKELY(now - thread->last_event > pace_limits.gap))
		absence_note_gap(thread, now, true);
	close_top(thread, now, true);
	thread->last_event = now;
	release(thread);
}

void timing_unwound(void)
{
	struct thread *thread = this_thread;

	if (!claim(thread, (uintptr_t)__builtin_frame_address(0)))
		return;
	const struct frame *frame = innermost(thread);

	if (frame)
		close_chain(thread, frame->sp, clock_ticks(), false);
	release(thread);
}

void timing_jumped(uintptr_t from, uintptr_t to)
{
	struct thread *thread = this_thread;

	if (!thread->top || (thread->top == thread->frames && !thread->busy) ||
	    !claim(thread, to ? to : from))
		return;
	thread->last_event = clock_ticks();
	while (to && innermost(thread) && has_left(thread, to, thread->top->sp))
		close_top(thread, thread->last_event, false);
	release(thread);
}

void timing_release(uintptr_t *return_address, uintptr_t sp)
{
	const struct thunk *thunk = thunk_at(arch_plain_address(*return_address));
	struct thread *thread = this_thread;

	if (!thunk)
		return;
	*return_address = thunk->return_address;
	if (!claim(thread, sp))
		return;
	uint64_t now = clock_ticks();
	struct sp_tally *outermost = NULL;

	for (const struct frame *frame; (frame = innermost(thread)) && frame->sp == sp;) {
		outermost = frame->recursive ? outermost : frame->tally->record;
		frame->tally->record->abandoned++;
		close_top(thread, now, false);
	}
	if (outermost) {
		end_released_call(thread, UINTPTR_MAX);
		thread->released = (struct released_call){ outermost, sp, now };
	}
	release(thread);
}

void timing_refresh(struct thread *thread)
{
	if (thread->busy)
		return;
	for (const struct frame *frame = thread->frames + 1;
	     frame <= thread->top && frame <= thread->frames + REFRESHED_FRAMES; frame++)
		if (!frame->recursive && frame->weight == 1)
			frame->tally->record->open_since =
			        smaller(frame->start + (thread->overhead - frame->overhead), clock_ticks());
}

void timing_end_thread(struct thread *thread)
{
	end_released_call(thread, UINTPTR_MAX);
	strays_finish(thread);
}

void timing_close_all(struct thread *thread)
{
	uint64_t now = clock_ticks();

	while (!thread->busy && thread->top > thread->frames)
		close_top(thread, now, false);
}

void timing_abandon_all(struct thread *thread)
{
	thread->busy = 0;
	thread->released.record = NULL;
	while (thread->top > thread->frames)
		abandon_top(thread, thread->last_event);
}
