#include "src/measure/samples/sampler.h"

#include "src/base/clock.h"
#include "src/base/lock.h"
#include "src/base/memory.h"
#include "src/base/string.h"
#include "src/objects/symbols.h"
#include "src/base/startup.h"
#include "src/base/text.h"
#include "src/store/process.h"
#include "src/measure/samples/missed.h"
#include "src/measure/samples/ring-wait.h"
#include "src/setup/platform.h"
#include "src/setup/settings.h"
#include "src/store/store.h"
#include "src/measure/times/timing.h"
#include "src/arch/measure.h"

#include <ucontext.h>

enum {
	LONGEST_TICK_NS = 10000000,
	SAMPLE_SIGNAL = 33,
	HAS_RESTORER = 0x04000000,
	/* The program's SA_ONSTACK handlers run on it too, where they expected the thread's own stack. */
	SIGNAL_STACK_SIZE = 256 << 10,
	GUARD_SIZE = 64 << 10,
	GUARD_MAPPINGS_MAX = 2048,
	HANDLER_STACK_USE = 512,
	UPDATES_APART = 16, /* the kernel's figure for a process costs time for each of its threads */
};

struct kernel_action {
	void (*handler)(int, siginfo_t *, void *);
	unsigned long flags;
	void (*restorer)(void);
	uint64_t mask;
};

struct sampling {
	bool running;
	int timer;
	unsigned taken;
	struct missed *missed;                   /* from the first sample on */
	uint64_t latest_cpu_ns, latest_ticks_ns; /* the thread's clocks at its latest sample */
	stack_t signal_stack;
	const void *program_stack; /* the alternate stack that the program has set, or NULL */
	size_t program_stack_size;
	stack_t set_aside; /* that stack, while the recorder's stands in for it */
	struct ring_waits ring_waits;
};

static struct kernel_action previous; /* what the program takes to be the signal's action */
static bool signal_is_programs, has_libpthread;

static struct missed *missed_of(struct sampling *sampling)
{
	return sampling->missed ?: (sampling->missed = memory_per_process(sizeof *sampling->missed));
}

/* A signal is late because it had to wait, as for a long system call, or because no tick met the thread. */
static uint64_t periods_met(struct thread *thread, uint64_t periods)
{
	uint64_t ticks_ns = clock_ns(clock_of_thread(thread->tid, THREAD_CLOCK_TICKS));
	uint64_t met_ns = excess(ticks_ns, thread->sampling->latest_ticks_ns);

	thread->sampling->latest_ticks_ns = ticks_ns;
	return ticks_ns ? smaller(periods, 1 + met_ns / settings.sample_period_ns) : periods;
}

static void take_sample(struct thread *thread, uint64_t periods, ucontext_t *context)
{
	struct sampling *sampling = thread->sampling;
	uint64_t start = clock_ticks();

	if (!thread_record(thread))
		return;
	struct cpu_time used = thread_update(thread);
	uint64_t met = periods_met(thread, periods);

	if (missed_of(sampling))
		missed_add_sample(sampling->missed, thread, context, met, periods - met);
	else
		store_lose(SP_LOST_SAMPLES);
	thread->busiest_lead = 0;
	sampling->latest_cpu_ns = used.user_ns + used.system_ns;
	process_update(!threads_are_several() || sampling->taken++ % UPDATES_APART == 0);
	process_expect_end(SP_END_UNKNOWN);
	/* The kernel installs this as the handler returns. */
	if (context->uc_stack.ss_flags & SS_DISABLE && sampling->signal_stack.ss_sp)
		context->uc_stack = sampling->signal_stack;
	timing_sampled(thread, start);
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
	struct thread *thread = info->si_value.sival_ptr;

	if (info->si_code != SI_TIMER) {
		void (*handler)(int, siginfo_t *, void *) = LOAD(previous.handler);

		if ((uintptr_t)handler > (uintptr_t)SIG_IGN)
			handler(signal, info, context);
	} else if (thread && thread->sampling && thread->sampling->running) {
		take_sample(thread, 1 + (uint64_t)info->si_overrun, context);
	}
}

/* glibc installs its handler for setuid when it makes the first thread. */
static bool take_signal(void)
{
	struct kernel_action found = { 0 };
	const struct kernel_action own = { on_signal, SA_SIGINFO | SA_RESTART | SA_ONSTACK | HAS_RESTORER,
		                           arch_signal_return, ~0ULL };

	if (SYS(rt_sigaction, SAMPLE_SIGNAL, NULL, &found, sizeof found.mask) != 0)
		return false;
	if (found.handler == on_signal)
		return true;
	previous = found;
	return SYS(rt_sigaction, SAMPLE_SIGNAL, &own, NULL, sizeof own.mask) == 0;
}

void sampler_keep_signal(void)
{
	if (settings.sample_period_ns && !signal_is_programs)
		take_signal();
}

void sampler_keep_signal_from_libpthread(void)
{
	if (has_libpthread)
		sampler_keep_signal();
}

void sampler_note_object(struct object *object)
{
	has_libpthread |=
	        strcmp(object->name, "libpthread.so.0") == 0 && symbol_find(object, "pthread_create");
}

/* A handler that overruns the stack must fault, and not write over the recorder's memory. A guard costs two
 * of the process's mappings, so with very many threads it is left to Linux 6.13, which needs none. */
static void *new_stack(void)
{
	static unsigned guards;
	char *room = memory_inherited(GUARD_SIZE + SIGNAL_STACK_SIZE + startup.page_size);
	uintptr_t guard = round_up((uintptr_t)room, startup.page_size);

	if (!room)
		return NULL;
	if (ADD(guards, 2) < GUARD_MAPPINGS_MAX)
		SYS(mprotect, guard, GUARD_SIZE, PROT_NONE);
	else
		SYS(madvise, guard, GUARD_SIZE, MADV_GUARD_INSTALL);
	return (void *)(guard + GUARD_SIZE);
}

static void install_stack(struct sampling *sampling)
{
	if (!sampling->signal_stack.ss_sp)
		sampling->signal_stack = (stack_t){ .ss_sp = new_stack(), .ss_size = SIGNAL_STACK_SIZE - 1 };
	if (sampling->signal_stack.ss_sp)
		SYS(sigaltstack, &sampling->signal_stack, NULL);
}

/* A thread may have too little of its own stack left for a signal's frame. */
static void provide_stack(struct sampling *sampling)
{
	stack_t found = { 0 };

	sampling->program_stack = sampling->set_aside.ss_sp = NULL;
	if (SYS(sigaltstack, NULL, &found) != 0)
		return;
	if (!(found.ss_flags & SS_DISABLE)) {
		/* A forked child has its parent's. */
		if (found.ss_size == SIGNAL_STACK_SIZE - 1)
			sampling->signal_stack = (stack_t){ .ss_sp = found.ss_sp, .ss_size = found.ss_size };
		return;
	}
	install_stack(sampling);
}

static struct timespec timespec_of(uint64_t ns)
{
	return (struct timespec){ (time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND) };
}

/* The kernel looks at the timer once a tick. Expiring at a random one of the ticks in a period gives a thread
 * that lives for less than a period its fair chance. */
static uint64_t first_expiry(void)
{
	static uint64_t tick_ns;
	struct timespec tick = { 0 };

	if (!tick_ns)
		tick_ns = SYS(clock_getres, CLOCK_MONOTONIC_COARSE, &tick) == 0 && tick.tv_nsec
		                  ? (uint64_t)tick.tv_nsec
		                  : 1;
	return 1 +
	       sp_checksum_step(0, clock_ticks()) % larger(settings.sample_period_ns / tick_ns, 1) * tick_ns;
}

static bool arm_timer(const struct sampling *sampling)
{
	struct itimerspec times = { timespec_of(settings.sample_period_ns), timespec_of(first_expiry()) };

	return sampling->running && SYS(timer_settime, sampling->timer, 0, &times, NULL) == 0;
}

static bool start_timer(struct thread *thread)
{
	struct sampling *sampling = thread->sampling;
	struct sigevent event = { .sigev_value.sival_ptr = thread,
		                  .sigev_signo = SAMPLE_SIGNAL,
		                  .sigev_notify = SIGEV_THREAD_ID,
		                  ._sigev_un._tid = thread->tid };
	clockid_t clock = clock_of_thread(thread->tid, platform.why_user_time_only ? THREAD_CLOCK_USER_TICKS
	                                                                           : THREAD_CLOCK_EXACT);

	sampling->running = SYS(timer_create, clock, &event, &sampling->timer) == 0;
	return arm_timer(sampling);
}

void sampler_begin(struct thread *thread)
{
	if (!settings.sample_period_ns || signal_is_programs)
		return;
	if (!thread->sampling)
		thread->sampling = memory_per_process(sizeof *thread->sampling);
	if (thread->sampling) {
		provide_stack(thread->sampling);
		thread->sampling->latest_cpu_ns = thread->states.cpu_ns;
		thread->sampling->latest_ticks_ns = 0;
		thread->busiest_lead = 0;
		if (thread->sampling->missed)
			thread->sampling->missed->count = thread->sampling->missed->owed = 0;
	}
	if (!thread->sampling || !take_signal() || !start_timer(thread))
		store_lose(SP_LOST_TIMERS);
}

void sampler_stop(struct thread *thread)
{
	struct sampling *sampling = thread->sampling;

	if (sampling && sampling->running) {
		sampling->running = false;
		SYS(timer_delete, sampling->timer);
	}
}

static bool is_sampled(const struct thread *thread)
{
	return thread->sampling && thread->sampling->running;
}

/* Those in the CPU_NS since the thread's latest sample, if that is a gap between ticks; or 0. */
static uint64_t periods_unmet(uint64_t cpu_ns)
{
	uint64_t periods = cpu_ns / settings.sample_period_ns, pending = 0;

	if (periods * settings.sample_period_ns <= LONGEST_TICK_NS)
		return 0;
	/* A thread that has blocked the signal may have been anywhere. */
	if (SYS(rt_sigpending, &pending, sizeof pending) != 0 || pending >> (SAMPLE_SIGNAL - 1) & 1)
		return 0;
	return periods;
}

void sampler_catch_up(struct thread *thread)
{
	if (!is_sampled(thread) || !thread->record || platform.why_user_time_only || !lock_try())
		return;
	struct sampling *sampling = thread->sampling;
	struct cpu_time used = cpu_time_of(RUSAGE_THREAD);
	uint64_t unmet = periods_unmet(excess(used.user_ns + used.system_ns, sampling->latest_cpu_ns));
	struct missed *missed = unmet ? missed_of(sampling) : sampling->missed;

	if (missed && missed_add_last(missed, thread, unmet)) {
		/* The timer owes those periods no longer. */
		sampling->latest_cpu_ns = used.user_ns + used.system_ns;
		arm_timer(sampling);
	}
	lock_release();
}

void sampler_pause_all(void)
{
	for (struct thread *thread = threads_first(); thread; thread = thread->next)
		if (is_sampled(thread))
			SYS(timer_settime, thread->sampling->timer, 0, &(struct itimerspec){ 0 }, NULL);
}

void sampler_resume_all(void)
{
	for (struct thread *thread = threads_first(); thread; thread = thread->next)
		if (is_sampled(thread))
			arm_timer(thread->sampling);
}

static void warn(enum sp_text_kind kind, const char *sentence)
{
	process_open_profile();
	store_text(kind, TEXT_LIST(sentence));
}

void sampler_avoid_kernel(void)
{
	if (platform.why_user_time_only || !lock_try())
		return;
	platform.why_user_time_only = "the program used io_uring, whose waits a sample there would cut short";
	for (struct thread *thread = threads_first(); thread; thread = thread->next) {
		if (is_sampled(thread)) {
			sampler_stop(thread);
			start_timer(thread);
		}
	}
	warn(SP_TEXT_USER_TIME_ONLY, platform.why_user_time_only);
	lock_release();
}

void sampler_spare_ring_wait(unsigned least, unsigned flags, uintptr_t *argument, uintptr_t *size)
{
	if (is_sampled(this_thread) && !platform.why_user_time_only && may(MAY_CALL_KERNEL) &&
	    !ring_wait_block_signal(&this_thread->sampling->ring_waits, SAMPLE_SIGNAL, least, flags, argument,
	                            size))
		sampler_avoid_kernel();
}

static void hand_signal_over(const struct kernel_action *action)
{
	signal_is_programs = true;
	for (struct thread *thread = threads_first(); thread; thread = thread->next)
		sampler_stop(thread);
	/* Ignoring a signal discards those that are on their way. */
	SYS(rt_sigaction, SAMPLE_SIGNAL, &(struct kernel_action){ .handler = (void *)SIG_IGN }, NULL,
	    sizeof action->mask);
	SYS(rt_sigaction, SAMPLE_SIGNAL, action, NULL, sizeof action->mask);
	warn(SP_TEXT_WARNING,
	     "The program set a handler of its own for signal 33. From then on it was not sampled.");
}

bool sampler_call_sigaction(int signal, const void *wanted, void *old, size_t mask_size)
{
	struct kernel_action action = { 0 };

	if (signal != SAMPLE_SIGNAL || mask_size != sizeof action.mask ||
	    (wanted && !sys_range_readable((uintptr_t)wanted, sizeof action)) || !lock_try())
		return false;
	SYS(rt_sigaction, signal, NULL, &action, mask_size);
	bool done = action.handler == on_signal;

	if (wanted)
		action = *(const struct kernel_action *)wanted;
	/* The kernel shows whether OLD can be written. */
	done = done && SYS(rt_sigaction, signal, NULL, old, mask_size) == 0;
	if (done && old)
		*(struct kernel_action *)old = previous;
	if (done && (uintptr_t)action.handler > (uintptr_t)SIG_IGN && wanted)
		hand_signal_over(&action);
	else if (done && wanted)
		previous = action;
	lock_release();
	return done;
}

static void give_up(struct thread *thread)
{
	if (thread->sampling->running)
		store_lose(SP_LOST_TIMERS);
	sampler_stop(thread);
}

/* A sample may arrive while one of the program's handlers runs there. */
static bool is_too_small(size_t stack_size)
{
	return stack_size < 2 * arch_signal_frame_size() + HANDLER_STACK_USE;
}

void sampler_check_program_stacks(void)
{
	if (!lock_try())
		return;
	for (struct thread *thread = threads_first(); thread; thread = thread->next)
		if (is_sampled(thread) && thread->sampling->program_stack &&
		    is_too_small(thread->sampling->program_stack_size))
			give_up(thread);
	lock_release();
}

/* One stack for all threads will do for a crash handler, but not for two samples at once. */
static void give_up_on_sharers(struct thread *thread)
{
	for (struct thread *other = threads_first(); other; other = other->next) {
		if (other != thread && !other->ended && other->sampling &&
		    other->sampling->program_stack == thread->sampling->program_stack) {
			give_up(other);
			give_up(thread);
		}
	}
}

static bool is_own_stack(const struct sampling *sampling, const stack_t *stack)
{
	return stack->ss_sp && stack->ss_sp == sampling->signal_stack.ss_sp;
}

static void note_program_stack(struct thread *thread)
{
	struct sampling *sampling = thread->sampling;
	stack_t found = { 0 };

	if (SYS(sigaltstack, NULL, &found) != 0 || is_own_stack(sampling, &found))
		return;
	sampling->program_stack = found.ss_flags & SS_DISABLE ? NULL : found.ss_sp;
	if (!sampling->program_stack) {
		install_stack(sampling);
		return;
	}
	sampling->program_stack_size = found.ss_size;
	if (is_too_small(found.ss_size))
		give_up(thread);
	give_up_on_sharers(thread);
}

bool sampler_call_sigaltstack(const stack_t *wanted, stack_t *old)
{
	struct sampling *sampling = this_thread->sampling;
	const stack_t none = { .ss_flags = SS_DISABLE };
	stack_t found = { 0 };

	/* A sample in between would put the recorder's stack back. */
	if (!sampling || !may(MAY_CALL_KERNEL) || !lock_try())
		return false;
	if (SYS(sigaltstack, NULL, &found) == 0 && is_own_stack(sampling, &found))
		SYS(sigaltstack, sampling->set_aside.ss_sp ? &sampling->set_aside : &none, NULL);
	sampling->set_aside.ss_sp = NULL;
	bool done = SYS(sigaltstack, wanted, old) == 0;

	note_program_stack(this_thread);
	lock_release();
	return done;
}

void sampler_leave_program_stack(struct thread *thread)
{
	struct sampling *sampling = thread->sampling;

	if (sampling && sampling->program_stack && sampling->running && !sampling->set_aside.ss_sp &&
	    SYS(sigaltstack, NULL, &sampling->set_aside) == 0)
		install_stack(sampling);
}
