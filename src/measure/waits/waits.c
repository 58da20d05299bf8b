#include "src/measure/waits/waits.h"

#include "src/base/clock.h"
#include "src/base/lock.h"
#include "src/base/memory.h"
#include "src/measure/history/events.h"
#include "src/measure/waits/checks.h"
#include "src/measure/waits/io.h"
#include "src/objects/objects.h"
#include "src/store/process.h"
#include "src/store/store.h"

#include <linux/prctl.h>

enum {
	NESTING_MAX = 4,
	ALWAYS_CHECKED = 2, /* the first calls with each stack */
	CHECK_RAMP = 4,     /* later, one call is checked in this part of their number so far */
	CHECK_PERIOD_MAX = 256,
	PYTHON_BUDGET_PARTS = 256, /* of the wall time */
	PYTHON_BURST = 512,        /* the time that can be saved up for it, in lengths of a long wait */
	PYTHON_PAUSE = 16,         /* after a stream of calls, likewise */
	PYTHON_STREAM = 256,       /* calls between two readings of its frames */
	PYTHON_STRAIN_MAX = 256,
	PYTHON_RENEWAL = 8, /* the mean, likewise */
	NEEDED = MAY_CALL_KERNEL | MAY_READ_CLOCK | MAY_USE_THREAD,
};

/* One thread's system calls of one kind with one stack. */
struct wait {
	struct trie node; /* by context and kind */
	struct sp_wait *record;
	sp_ref ref;
	int32_t countdown; /* to the next call that is checked */
	bool sleeps;       /* a check has shown one that did */
};

/* A system call in progress. A signal handler's calls lie above the one that it has interrupted. A handler
 * that switches coroutines lets two calls use one place, so a pointer in it is read once, and may be NULL. */
struct open_call {
	uintptr_t sp;
	uint64_t start;            /* 0 until the rest is filled in */
	uint64_t paused;           /* ticks in which handlers waited, which are theirs */
	struct known_stack *stack; /* NULL for a call that seldom blocks */
	struct wait *wait;
	struct syscall_rule rule;
	bool checked;
	bool presumed; /* its Python frames are those of an earlier call */
	uintptr_t arguments[3];
};

struct waiting {
	unsigned depth;
	bool begun;
	bool suspended; /* a call was left inside this code, and may yet go on with a stack from the cache */
	struct checks checks;
	uint64_t python_paid_until; /* the clock at which reading Python's frames is in its budget again */
	unsigned python_calls;      /* since they were last read */
	unsigned python_strain;     /* about how many readings in a row have come in a stream */
	struct open_call calls[NESTING_MAX];
	struct stack_cache cache;
};

#define COLD static __attribute__((noinline, cold))

bool waits_start(void)
{
	return files_start();
}

/* A forked child opens and closes files on its way to exec, and should not make a profile for that. */
COLD struct waiting *begin(struct syscall_rule rule)
{
	if (!store_header() && rule.kind == SP_WAIT_OTHER)
		return NULL;
	if (!lock_try()) {
		store_lose(SP_LOST_WAITS);
		return NULL;
	}
	struct thread *thread = thread_attach();

	if (thread && !thread->waiting && thread_record(thread))
		thread->waiting = memory_per_process(sizeof *thread->waiting);
	struct waiting *waiting = thread ? thread->waiting : NULL;

	if (waiting && !waiting->begun) {
		checks_begin(&waiting->checks, thread);
		waiting->begun = true;
	}
	lock_release();
	return waiting;
}

/* The length from which a wait always has Python's frames read. On a crowded core a stream of calls has a
 * long wait in each time slice, so there it grows, and the shorter waits go by a fair pick. */
static uint64_t python_span(const struct waiting *waiting)
{
	return check_limits.lengthy * larger(waiting->python_strain / 4, 1);
}

static void plan_renewal(const struct waiting *waiting, struct known_stack *stack)
{
	uint64_t mean = PYTHON_RENEWAL * check_limits.lengthy + python_span(waiting);

	stack->renewal = (int64_t)(sp_checksum_step(0, clock_ticks()) % (2 * mean + 1));
}

COLD struct known_stack *unwind(struct waiting *waiting, const struct syscall_frame *frame,
                                enum stack_reach reach, int64_t *credit)
{
	struct thread *thread = this_thread;
	uint64_t start = clock_ticks(), signals = sys_block_signals_if_room();
	bool in_use = waiting->depth > 1 || waiting->suspended;
	struct known_stack *stack = signals == SYS_SIGNALS_UNCHANGED
	                                    ? NULL
	                                    : stack_cache_add(&waiting->cache, thread, frame, reach, in_use);

	sys_restore_signals(signals);
	*credit -= (int64_t)thread_charge_since(thread, start);
	if (stack)
		plan_renewal(waiting, stack);
	else
		store_lose(SP_LOST_WAITS);
	return stack;
}

/* Mostly the presumed frames are right, and to see that is cheaper than to unwind. */
COLD bool is_current(struct waiting *waiting, const struct known_stack *presumed,
                     const struct syscall_frame *frame, int64_t *credit)
{
	uint64_t start = clock_ticks(), signals = sys_block_signals_if_room();
	bool current =
	        signals != SYS_SIGNALS_UNCHANGED && stack_cache_is_current(presumed, this_thread, frame->sp);

	sys_restore_signals(signals);
	*credit -= (int64_t)thread_charge_since(this_thread, start);
	waiting->python_strain = waiting->python_calls < PYTHON_STREAM
	                                 ? waiting->python_strain / 2
	                                 : (unsigned)smaller(waiting->python_strain + 1, PYTHON_STRAIN_MAX);
	waiting->python_calls = 0;
	return current;
}

/* A new stack is for this call alone. Later ones that cannot afford their own go by one that was chosen
 * fairly. */
COLD struct known_stack *unwind_python(struct waiting *waiting, struct known_stack *stack,
                                       const struct syscall_frame *frame, bool in_budget)
{
	int64_t credit = 0;

	if (!is_current(waiting, stack, frame, &credit)) {
		stack = unwind(waiting, frame, STACK_WHOLE, &credit);
		stack_cache_drop(&waiting->cache, frame, stack);
	}
	if (in_budget)
		waiting->python_paid_until =
		        larger(waiting->python_paid_until,
		               excess(clock_ticks(), PYTHON_BURST * check_limits.lengthy)) +
		        PYTHON_BUDGET_PARTS * (uint64_t)-credit;
	return stack;
}

/* In a stream of brief calls, reading the frames of a few would gain nothing. So each call that goes without
 * puts the next reading off, though not for long after the stream has ended. */
static bool can_afford_python(struct waiting *waiting)
{
	uint64_t now = clock_ticks(), until = waiting->python_paid_until;

	waiting->python_calls++;
	if (now < until && until - now < PYTHON_PAUSE * check_limits.lengthy)
		waiting->python_paid_until += check_limits.lengthy;
	return now >= until;
}

/* Where stacks vary so much that unwinding would cost more than its budget, only calls that PROVED_LONG get
 * all of theirs. Unwinding may run up a debt, so that checks give way first. */
static struct known_stack *find_stack(struct waiting *waiting, struct open_call *call,
                                      const struct syscall_frame *frame, bool proved_long)
{
	bool affordable = waiting->checks.credit > -(int64_t)check_limits.overdue / 4;
	enum stack_reach reach = affordable || proved_long ? STACK_WHOLE : STACK_TO_OWNER;
	struct known_stack *stack = stack_cache_find(&waiting->cache, frame, reach);

	call->presumed = stack && stack->has_python;
	if (UNLIKELY(!stack))
		stack = unwind(waiting, frame, reach, &waiting->checks.credit);
	if (LIKELY(!stack || !stack->has_python) || (stack->whole && !call->presumed) ||
	    (!proved_long && !can_afford_python(waiting)))
		return stack;
	call->presumed = false;
	return unwind_python(waiting, stack, frame, !proved_long);
}

COLD struct wait *add_wait(const struct context *context, enum sp_wait_kind kind)
{
	struct thread *thread = this_thread;
	struct wait *wait = trie_find(&thread->waits, (uintptr_t)context, kind);

	if (wait || !(wait = memory_per_process(sizeof *wait)))
		return wait;
	if (!(wait->record = store_add(sizeof *wait->record, SP_LOST_WAITS, &wait->ref)))
		return NULL;
	wait->record->context = context->ref;
	store_finish(wait->record, SP_WAIT, kind);
	return trie_add(&thread->waits, &wait->node, (uintptr_t)context, kind);
}

static struct wait *wait_of(struct known_stack *stack, enum sp_wait_kind kind)
{
	struct wait *wait = stack ? stack->wait : NULL;

	if (stack && UNLIKELY(!wait || wait->node.key[1] != kind))
		stack->wait = wait = add_wait(stack->context, kind);
	return wait;
}

/* A reading right before the call leaves no doubt about the one after it. */
COLD bool prepare_check(struct waiting *waiting, struct wait *wait)
{
	uint64_t calls = wait->record->brief.calls + wait->record->lengthy.calls;
	uint64_t period = smaller(calls / CHECK_RAMP, CHECK_PERIOD_MAX);

	wait->countdown = (int32_t)(sp_checksum_step(calls, clock_ticks()) % (2 * period + 1));
	if (waiting->checks.credit < 0 && calls >= ALWAYS_CHECKED)
		return false;
	checks_read(&waiting->checks, this_thread);
	return true;
}

/* Returns the ticks for which the call slept, or SYSCALL_UNCHECKED. */
COLD uint64_t check(struct waiting *waiting, const struct open_call *call, struct sp_syscalls *sums,
                    uint64_t ticks)
{
	struct wait *wait = call->wait;
	uint64_t checked = sums->checked_calls;
	uint64_t slept = checks_judge(&waiting->checks, this_thread, sums, ticks, wait->sleeps);

	wait->sleeps |= slept != 0;
	if (ticks >= check_limits.lengthy && call->rule.kind == SP_WAIT_LOCK &&
	    call->arguments[0] > INT32_MAX / 2048)
		wait->record->address = call->arguments[0];
	return sums->checked_calls != checked ? slept : SYSCALL_UNCHECKED;
}

COLD void add_to_history(struct known_stack *stack, const struct ended_syscall *call)
{
	struct thread *thread = this_thread;
	uint64_t blocked = thread->blocked;

	if (events_add_syscall(thread, call) && stack && stack->whole)
		long_calls_see(
		        thread, known_untimed_calls(stack), stack->untimed_count,
		        &(struct stretch){ call->end - call->ticks, call->end, blocked, thread->blocked });
}

/* A majority vote, by ticks. */
static void vote_for_busiest(struct thread *thread, struct context *context, uint64_t ticks)
{
	if (context == thread->busiest_syscall) {
		thread->busiest_lead += ticks;
	} else if (ticks <= thread->busiest_lead) {
		thread->busiest_lead -= ticks;
	} else {
		thread->busiest_syscall = context;
		thread->busiest_lead = ticks - thread->busiest_lead;
	}
}

/* Long calls come first: they may use the credit that brief ones may not. */
static void add_call(struct waiting *waiting, const struct open_call *call, uint64_t now, uint64_t ticks)
{
	struct checks *checks = &waiting->checks;
	struct sp_wait *record = call->wait->record;
	bool lengthy = ticks >= check_limits.lengthy;
	struct sp_syscalls *sums = lengthy ? &record->lengthy : &record->brief;
	uint64_t slept = SYSCALL_UNCHECKED;

	arch_add_local(&sums->calls, 1);
	arch_add_local(&sums->ticks, ticks);
	if (lengthy || call->wait->sleeps)
		arch_add_local(&states_of(this_thread)->later_wait_ticks, ticks);
	if (UNLIKELY(call->checked || ticks >= check_limits.overdue ||
	             ((lengthy || call->rule.watch == SELDOM_BLOCKS) &&
	              checks->credit > (lengthy ? -(int64_t)check_limits.lengthy : 0)))) {
		slept = check(waiting, call, sums, ticks);
	} else if (UNLIKELY(now - checks->latest.ticks >= check_limits.overdue)) {
		checks_read(checks, this_thread);
	} else if (call->wait->sleeps) {
		checks->other_calls++;
		checks->other_ticks += ticks;
	}
	if (!call->wait->sleeps)
		vote_for_busiest(this_thread, (struct context *)call->wait->node.key[0], ticks);
	if (UNLIKELY(events_count_syscall(this_thread, ticks)))
		add_to_history(call->stack,
		               &(struct ended_syscall){ call->wait->ref, sums, now, ticks, slept });
}

static void show_open_since(const struct open_call *call, uint64_t since)
{
	struct wait *wait = __atomic_load_n(&call->wait, __ATOMIC_RELAXED);

	if (wait)
		wait->record->open_since = since;
}

/* Copies the call at DEPTH, which no handler will show as open again. False if one has ended it meanwhile. */
static inline bool take_call(struct waiting *waiting, unsigned depth, struct open_call *copy)
{
	struct open_call *call = &waiting->calls[depth - 1];
	uint64_t start = call->start;

	call->start = 0;
	SIGNAL_FENCE();
	*copy = *call;
	SIGNAL_FENCE();
	copy->start = start;
	show_open_since(copy, 0);
	return start && waiting->depth == depth;
}

/* The innermost call, at DEPTH, ends: the one that its handler interrupted is in progress again. */
static void pop(struct waiting *waiting, unsigned depth, uint64_t ticks)
{
	struct open_call *outer = depth > 1 ? &waiting->calls[depth - 2] : NULL;

	if (UNLIKELY(outer) && outer->start) {
		outer->paused += ticks;
		show_open_since(outer, outer->start + outer->paused);
	}
	waiting->calls[depth - 1].start = 0;
	SIGNAL_FENCE();
	waiting->depth = depth - 1;
}

/* Ends the calls that the code at SP is no longer inside. They lasted until about now. */
COLD void close_left_calls(struct waiting *waiting, uintptr_t sp)
{
	for (unsigned depth; (depth = LOAD(waiting->depth)) - 1 < NESTING_MAX;) {
		struct open_call call;

		if (sp != UINTPTR_MAX &&
		    !stack_has_left(&this_thread->stack, sp, waiting->calls[depth - 1].sp))
			return;
		bool was_open = take_call(waiting, depth, &call);
		uint64_t now = clock_ticks(), ticks = was_open ? excess(now, call.start + call.paused) : 0;

		if (!was_open)
			waiting->suspended = true;
		else if (call.wait)
			add_call(waiting, &call, now, ticks);
		pop(waiting, depth, ticks);
	}
}

/* Returns the depth for a new call, or 0 if there is no room. */
COLD unsigned nest(struct waiting *waiting, uintptr_t sp)
{
	close_left_calls(waiting, sp);
	/* So many are the remains of coroutines that a handler has switched away from. */
	if (waiting->depth >= NESTING_MAX) {
		close_left_calls(waiting, UINTPTR_MAX);
		store_lose(SP_LOST_WAITS);
	}
	unsigned depth = LOAD(waiting->depth);
	const struct open_call *outer = depth - 1 < NESTING_MAX ? &waiting->calls[depth - 1] : NULL;

	if (outer && outer->start)
		show_open_since(outer, 0);
	return depth < NESTING_MAX ? depth + 1 : 0;
}

static void open_call(struct waiting *waiting, const struct syscall_frame *frame, struct syscall_rule rule)
{
	unsigned depth = LIKELY(!waiting->depth) ? 1 : nest(waiting, frame->sp);

	if (UNLIKELY(!depth))
		return;
	struct open_call *call = &waiting->calls[depth - 1];

	/* A handler before the second line uses the same place, and leaves its own stack pointer there. */
	call->sp = frame->sp;
	SIGNAL_FENCE();
	waiting->depth = depth;
	SIGNAL_FENCE();
	call->sp = frame->sp;
	call->start = 0;
	call->rule = rule;
	call->paused = 0;
	for (size_t i = 0; i < ARRAY_SIZE(call->arguments); i++)
		call->arguments[i] = frame->arguments[i];
	call->presumed = false;
	call->stack = rule.watch >= MAY_BLOCK ? find_stack(waiting, call, frame, false) : NULL;
	struct wait *wait = call->wait = wait_of(call->stack, rule.kind);

	call->checked = wait && UNLIKELY(--wait->countdown < 0) && prepare_check(waiting, wait);
	uint64_t now = clock_ticks();

	SIGNAL_FENCE();
	call->start = now;
	if (wait)
		wait->record->open_since = now;
}

void waits_before_syscall(const struct syscall_frame *frame)
{
	if ((unsigned long)frame->value >= SYS_NUMBERS || !may(NEEDED))
		return;
	struct syscall_rule rule = syscall_rules[frame->value];

	if (rule.watch == UNWATCHED ||
	    (rule.watch == BLOCKS_BY_COMMAND && !syscall_command_blocks(frame->value, frame->arguments[1])))
		return;
	struct waiting *waiting = this_thread->waiting;

	if (LIKELY(waiting && waiting->begun) || (waiting = begin(rule)))
		open_call(waiting, frame, rule);
}

/* The first argument tells a wait for the GIL, and is gone once the call has returned. */
static struct syscall_frame with_argument(const struct syscall_frame *frame, const struct open_call *call)
{
	struct syscall_frame whole = *frame;

	whole.arguments[0] = call->arguments[0];
	return whole;
}

/* The call has turned out to deserve a stack, or all of it. */
COLD void take_stack_late(struct waiting *waiting, struct open_call *call, const struct syscall_frame *frame,
                          bool lengthy)
{
	struct syscall_frame whole = with_argument(frame, call);

	call->stack = find_stack(waiting, call, &whole, lengthy);
	call->wait = wait_of(call->stack, call->rule.kind);
}

/* The frames that later calls will be presumed to have are those of a call that is chosen by its length. */
COLD void renew_python(struct waiting *waiting, struct open_call *call, const struct syscall_frame *frame)
{
	struct syscall_frame whole = with_argument(frame, call);
	int64_t credit = 0;

	if (is_current(waiting, call->stack, frame, &credit)) {
		plan_renewal(waiting, call->stack);
		return;
	}
	stack_cache_drop(&waiting->cache, frame, call->stack);
	call->stack = unwind(waiting, &whole, STACK_WHOLE, &credit);
	call->wait = wait_of(call->stack, call->rule.kind);
}

/* A sleep that ran to its end tells how long the thread then waited for a core, which no other wait does. The
 * kernel has just read its request. */
COLD void note_lateness(struct sp_wait *record, const uintptr_t *arguments, uint64_t ticks)
{
	clockid_t clock = (clockid_t)arguments[0];
	const struct timespec *request = (const struct timespec *)arguments[2];
	long slack_ns = may(NEEDED) ? SYS(prctl, PR_GET_TIMERSLACK) : -1;

	if (slack_ns < 0 || (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC && clock != CLOCK_BOOTTIME))
		return;
	uint64_t due_ns = (uint64_t)request->tv_sec * NS_PER_SECOND + (uint64_t)(request->tv_nsec + slack_ns);
	uint64_t late = arguments[1] & TIMER_ABSTIME
	                        ? smaller(clock_ticks_from_ns(excess(clock_ns(clock), due_ns)), ticks)
	                        : excess(ticks, clock_ticks_from_ns(due_ns));

	arch_add_local(late >= check_limits.late ? &record->late_ticks : &record->slightly_late_ticks, late);
}

static void close_call(struct waiting *waiting, unsigned depth, const struct syscall_frame *frame)
{
	uint64_t now = clock_ticks();
	struct open_call copy, *call = &copy;

	if (UNLIKELY(!take_call(waiting, depth, call)))
		return;
	uint64_t ticks = excess(now, call->start + call->paused);
	struct finished_syscall finished = { call->rule.effect, call->arguments, frame->value, ticks };

	if (UNLIKELY(call->stack ? ticks >= check_limits.lengthy &&
	                                   (!call->stack->whole ||
	                                    (call->presumed && ticks >= python_span(waiting)))
	                         : call->rule.watch == SELDOM_BLOCKS && ticks >= check_limits.notable))
		take_stack_late(waiting, call, frame, ticks >= check_limits.lengthy);
	else if (UNLIKELY(call->presumed) && call->stack && (call->stack->renewal -= (int64_t)ticks) < 0)
		renew_python(waiting, call, frame);
	if (call->wait)
		add_call(waiting, call, now, ticks);
	if (finished.effect >= READS_0 && call->stack)
		io_count(this_thread, call->stack, &finished);
	else if (finished.effect > SLEEPS_BY_CLOCK)
		io_track_descriptors(&finished);
	else if (finished.effect && call->wait && !finished.result && ticks >= check_limits.notable)
		note_lateness(call->wait->record, call->arguments, ticks);
	pop(waiting, depth, ticks);
}

void waits_after_syscall(const struct syscall_frame *frame)
{
	struct waiting *waiting = may(MAY_USE_THREAD) ? this_thread->waiting : NULL;
	unsigned depth = waiting ? LOAD(waiting->depth) : 0;

	if (depth - 1 >= NESTING_MAX)
		return;
	if (UNLIKELY(waiting->calls[depth - 1].sp != frame->sp)) {
		close_left_calls(waiting, frame->sp - 1);
		depth = LOAD(waiting->depth);
	}
	if (depth - 1 < NESTING_MAX && waiting->calls[depth - 1].sp == frame->sp &&
	    waiting->calls[depth - 1].start)
		close_call(waiting, depth, frame);
}

/* Its length is not known, but what it did is. */
void waits_after_unseen_syscall(const struct syscall_frame *frame)
{
	struct syscall_frame before = *frame;

	before.value = probe_of_stub(objects_place_at(frame->stub).stubs, frame->stub)->alias;
	waits_before_syscall(&before);
	waits_after_syscall(frame);
}

void waits_left(uintptr_t sp)
{
	struct waiting *waiting = may(NEEDED) ? this_thread->waiting : NULL;

	if (waiting && waiting->depth)
		close_left_calls(waiting, sp);
}

void waits_forget_thread(struct thread *thread)
{
	struct waiting *waiting = thread->waiting;

	if (!waiting)
		return;
	for (struct open_call *call = waiting->calls; call < waiting->calls + NESTING_MAX; call++) {
		if (call->start)
			show_open_since(call, 0);
		call->start = 0;
	}
	waiting->depth = 0;
	waiting->begun = waiting->suspended = false;
}
