#include "src/measure/times/timing.h"

#include "src/base/lock.h"
#include "src/base/memory.h"
#include "src/measure/history/long-calls.h"
#include "src/measure/times/calibrate.h"
#include "src/measure/times/pace.h"
#include "src/patch/thunks.h"
#include "src/setup/settings.h"

enum {
	FRAMES_MAX = 4096,
	REFUSED_CALLS = 32, /* pass after one that could not be timed */
	TAIL_CHAIN_MAX = 8,
	REFRESHED_FRAMES = 64,
};

/* A timed call in progress. */
struct frame {
	uintptr_t sp;               /* the caller's stack pointer once the call has returned */
	uint64_t start;             /* the clock */
	uint64_t overhead, blocked; /* the thread's, at the start */
	const struct tally *tally;
	uint32_t weight;
	bool recursive;
};

struct call_stack {
	struct frame *top;   /* frames[0] stands below all others */
	uintptr_t busy;      /* where on the stack the timing code runs, so that a signal handler keeps out */
	uint64_t last_event; /* the clock at the latest start or end of a timed call */
	struct pace pace;
	struct frame frames[FRAMES_MAX];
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

bool timing_begin_thread(struct thread *thread)
{
	struct call_stack *calls = memory_per_process(sizeof *calls);

	if (!calls)
		return false;
	calls->frames[0].sp = UINTPTR_MAX;
	calls->top = calls->frames;
	pace_begin(&calls->pace);
	PUBLISH(thread->calls, calls);
	return true;
}

/* The innermost timed call, or NULL. It is read once, because a handler that wrongly took the thread for
 * free (see claim) may change it at any moment: that may spoil a figure, but every frame stays fit to use. */
static inline struct frame *innermost(struct call_stack *calls)
{
	struct frame *top = __atomic_load_n(&calls->top, __ATOMIC_RELAXED);

	return top == calls->frames ? NULL : top;
}

/* The thread's calls if it is free to time; it is then busy until the caller says otherwise. A handler that
 * leaves by a jump leaves the mark behind, which shows once the stack is back above it. A handler on a stack
 * that the recorder was not told of looks the same. */
static inline struct call_stack *claim(struct thread *thread, uintptr_t sp)
{
	struct call_stack *calls = thread->calls;

	if (UNLIKELY(!calls || (calls->busy && !stack_has_left(&thread->stack, sp, calls->busy))))
		return NULL;
	calls->busy = sp;
	SIGNAL_FENCE();
	return calls;
}

static inline void release(struct call_stack *calls)
{
	SIGNAL_FENCE();
	calls->busy = 0;
}

/* Twice the error of one measurement. Without fences a callee overlaps the recorder's work, and with cold
 * caches that work takes longer than it did in calibration. */
static inline uint64_t uncertainty(void)
{
	return is_paced() ? probe_costs.inside / 2 : probe_costs.inside;
}

/* The tally that the probes are calibrated with has no place in the file. */
COLD void add_long_call(struct thread *thread, const struct frame *frame, uint64_t end)
{
	const struct tally *tally = frame->tally;

	if (tally->ref)
		long_calls_add_timed(
		        thread,
		        &(struct counted_call){ tally->record, tally->ref, tally->site->callee->ref, 0 },
		        &(struct stretch){ frame->start, end, frame->blocked, thread->blocked });
}

static inline void close_frame(struct thread *thread, struct frame *frame, uint64_t now)
{
	struct call_stack *calls = thread->calls;
	const struct timed_tally *timed = frame->tally->timed;
	const struct tally *parent = frame[-1].tally;
	int64_t elapsed = (int64_t)(now - frame->start - probe_costs.inside);
	/* Counting is charged in lumps, of which a short call can hold no more than its own length. */
	uint64_t removed = smaller(thread->overhead - frame->overhead, elapsed > 0 ? (uint64_t)elapsed : 0);
	struct timed_call call = { elapsed - (int64_t)removed, removed + uncertainty(), frame->weight,
		                   frame->recursive, parent ? parent->timed->callee : NULL };

	if (UNLIKELY(elapsed >= (int64_t)long_call_ticks))
		add_long_call(thread, frame, now);
	calls->top = frame - 1;
	timed->callee->depth--;
	if (!call.recursive)
		timed->record->open_since = 0;
	timed_tally_add(timed, &call);
	thread->overhead += probe_costs.timed;
}

/* The call ended unseen, some time after END; or a coroutine has been left in it. */
COLD void abandon_frame(struct thread *thread, struct frame *frame, uint64_t end)
{
	frame->tally->timed->record->abandoned++;
	frame->weight = 0;
	close_frame(thread, frame, larger(end, frame->start));
}

static bool has_room(struct call_stack *calls, uintptr_t sp)
{
	const struct frame *top = calls->top;
	bool chain_is_long = top - calls->frames >= TAIL_CHAIN_MAX && top[1 - TAIL_CHAIN_MAX].sp == sp;

	return top < &calls->frames[FRAMES_MAX - 1] && !chain_is_long;
}

static inline uint64_t push(struct thread *thread, const struct tally *tally, uintptr_t sp, uint32_t weight)
{
	struct call_stack *calls = thread->calls;
	struct frame *frame = __atomic_load_n(&calls->top, __ATOMIC_RELAXED);
	bool recursive = tally->timed->callee->depth++;

	frame += frame != &calls->frames[FRAMES_MAX - 1];
	*frame = (struct frame){ sp, 0, thread->overhead, thread->blocked, tally, weight, recursive };
	uint64_t now = read_clock();

	calls->last_event = frame->start = now;
	if (!recursive)
		tally->timed->record->open_since = now;
	SIGNAL_FENCE();
	calls->top = frame;
	return now;
}

/* Returns the clock at the call's start, or 0 if it cannot be timed. */
static inline uint64_t start_call(struct thread *thread, struct tally *tally, uintptr_t sp, uint32_t weight)
{
	struct call_stack *calls = thread->calls;
	bool tail_call = tally->site->route == SITE_UNDER_THUNK;

	if (UNLIKELY(!tally->timed)) {
		uint64_t start = clock_ticks();
		bool prepared = timed_tally_prepare(thread, tally);

		thread_charge_since(thread, start);
		if (!prepared)
			return 0;
	}
	for (struct frame *frame; (frame = innermost(calls)) && UNLIKELY(frame->sp <= sp - tail_call) &&
	                          stack_is_past(&thread->stack, sp - tail_call, frame->sp);)
		abandon_frame(thread, frame, calls->last_event);
	return has_room(calls, sp) && (tail_call || tally->site->thunk) ? push(thread, tally, sp, weight) : 0;
}

/* Returns the calls that have passed untimed since last time. */
static inline uint64_t account(struct thread *thread, struct counter *counter, uintptr_t return_address)
{
	uint64_t calls = counter->record->calls, passed = excess(calls, counter->tally->accounted + 1);

	counter->tally->accounted = calls;
	if (passed) {
		thread->overhead += passed * probe_costs.count >> COST_FRACTION_BITS;
		counters_promote(counter, passed, return_address);
	}
	return passed;
}

static inline bool time_if_chosen(struct thread *thread, struct counter *counter, uintptr_t return_address,
                                  uintptr_t sp)
{
	struct tally *tally = counter->tally;
	struct pace *pace = &thread->calls->pace;
	uint64_t passed = account(thread, counter, return_address);

	if (UNLIKELY(tally->site->route == SITE_UNTIMED || !may(MAY_TIME))) {
		counters_set_countdown(tally, pace_rest(tally));
		return false;
	}
	if (!is_paced()) {
		counter->record->countdown = 0;
		return start_call(thread, tally, sp, 0);
	}
	uint64_t arrival = clock_ticks();
	struct choice choice = pace_choose(pace, tally, activity_of(thread, tally), passed, arrival);
	uint64_t start = choice.timed ? start_call(thread, tally, sp, choice.weight) : 0;

	int32_t countdown = choice.timed && !start ? REFUSED_CALLS : choice.countdown;

	counters_set_countdown(tally, countdown);
	if (start)
		pace->credit -= (int64_t)(start - arrival + probe_costs.timed);
	if (UNLIKELY(!tally->site->thinned) && countdown)
		site_thin(tally->site);
	return start;
}

COLD void begin_thread(struct thread *thread)
{
	uint64_t start = clock_ticks();

	if (!thread->attached || !lock_try())
		return;
	calibrate_once();
	if (!thread->calls)
		timing_begin_thread(thread);
	thread_charge_since(thread, start);
	lock_release();
}

uintptr_t timing_enter(struct counter *counter, uintptr_t *return_address, uintptr_t sp)
{
	struct thread *thread = this_thread;
	const struct site *site = counter->tally->site;

	if (UNLIKELY(!thread->calls))
		begin_thread(thread);
	if (UNLIKELY(site->route == SITE_RELEASING))
		timing_release(return_address, sp);
	struct call_stack *calls = site->route != SITE_RELEASING ? claim(thread, sp) : NULL;

	if (UNLIKELY(!calls)) {
		counter->record->countdown = 0;
		return 0;
	}
	bool timed = time_if_chosen(thread, counter, *return_address, sp);

	release(calls);
	return timed ? site->thunk : 0;
}

static bool has_frame(const struct call_stack *calls, uintptr_t sp)
{
	for (const struct frame *frame = calls->top; frame > calls->frames; frame--)
		if (frame->sp == sp)
			return true;
	return false;
}

/* Ends a call and those that it made by tail calls. */
static inline void close_chain(struct thread *thread, uintptr_t sp, uint64_t now)
{
	uint64_t overhead = thread->overhead, later = 0;

	for (struct frame *frame; (frame = innermost(thread->calls)) && frame->sp == sp;) {
		close_frame(thread, frame, now);
		/* Of an inner call's cost, only the half that went before its start lies within the outer
		 * ones. */
		thread->overhead = overhead += probe_costs.timed / 2;
		later += probe_costs.timed / 2;
	}
	thread->overhead += later;
	thread->calls->last_event = now;
}

void timing_leave(uintptr_t sp)
{
	if (!may(MAY_TIME))
		return;
	uint64_t now = read_clock();
	struct thread *thread = this_thread;
	struct call_stack *calls = claim(thread, sp);

	if (UNLIKELY(!calls))
		return;
	if (LIKELY(has_frame(calls, sp))) {
		for (struct frame *frame; (frame = innermost(calls)) && UNLIKELY(frame->sp != sp);)
			abandon_frame(thread, frame, calls->last_event);
		close_chain(thread, sp, now);
	}
	release(calls);
}

void timing_unwound(void)
{
	struct call_stack *calls = claim(this_thread, (uintptr_t)__builtin_frame_address(0));

	if (!calls)
		return;
	close_chain(this_thread, calls->top->sp, clock_ticks());
	release(calls);
}

void timing_jumped(uintptr_t from, uintptr_t to)
{
	struct thread *thread = this_thread;
	struct call_stack *calls = claim(thread, to ? to : from);

	if (!calls)
		return;
	if (innermost(calls))
		calls->last_event = clock_ticks();
	for (struct frame *frame;
	     to && (frame = innermost(calls)) && stack_has_left(&thread->stack, to, frame->sp);)
		close_frame(thread, frame, calls->last_event);
	release(calls);
}

void timing_release(uintptr_t *return_address, uintptr_t sp)
{
	const struct thunk *thunk = thunk_at(arch_plain_address(*return_address));

	if (!thunk)
		return;
	*return_address = thunk->return_address;
	struct call_stack *calls = claim(this_thread, sp);

	if (!calls)
		return;
	for (struct frame *frame; (frame = innermost(calls)) && frame->sp == sp;)
		abandon_frame(this_thread, frame, clock_ticks());
	release(calls);
}

bool timing_in_progress(const struct thread *thread)
{
	return thread->calls && innermost(thread->calls);
}

void timing_sampled(struct thread *thread, uint64_t start)
{
	const struct call_stack *calls = thread->calls;

	if (!calls || calls->busy)
		return;
	thread_charge_since(thread, start);
	for (const struct frame *frame = calls->frames + 1;
	     frame <= calls->top && frame <= calls->frames + REFRESHED_FRAMES; frame++)
		if (!frame->recursive)
			frame->tally->timed->record->open_since =
			        smaller(frame->start + (thread->overhead - frame->overhead), start);
}

void timing_close_all(struct thread *thread)
{
	uint64_t now = clock_ticks();

	for (struct frame *frame;
	     thread->calls && !thread->calls->busy && (frame = innermost(thread->calls));)
		close_frame(thread, frame, now);
}

void timing_abandon_all(struct thread *thread)
{
	if (!thread->calls)
		return;
	thread->calls->busy = 0;
	for (struct frame *frame; (frame = innermost(thread->calls));)
		abandon_frame(thread, frame, thread->calls->last_event);
}
