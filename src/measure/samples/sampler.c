#include "src/measure/samples/sampler.h"

#include "src/base/clock.h"
#include "src/base/lock.h"
#include "src/base/memory.h"
#include "src/base/startup.h"
#include "src/glibc/workarounds.h"
#include "src/store/process.h"
#include "src/measure/samples/samples.h"
#include "src/setup/platform.h"
#include "src/setup/settings.h"
#include "src/store/store.h"
#include "src/measure/times/absence.h"
#include "src/measure/times/timing.h"
#include "src/arch/measure.h"

#include <ucontext.h>

enum {
	SAMPLE_SIGNAL = 33,
	THREAD_USER_CLOCK = -3, /* the kernel's MAKE_THREAD_CPUCLOCK(0, CPUCLOCK_VIRT) */
	HAS_RESTORER = 0x04000000,
	/* The program's SA_ONSTACK handlers run on it too, where they expected the thread's own stack. */
	SIGNAL_STACK_SIZE = 256 << 10,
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
	stack_t signal_stack;
	const void *program_stack; /* the alternate stack that the program has set, or NULL */
	stack_t set_aside;         /* that stack, while the recorder's stands in for it */
	struct sample_space space;
};

static void (*previous_handler)(int, siginfo_t *, void *);

static void take_sample(struct thread *thread, uint64_t periods, ucontext_t *context)
{
	struct sampling *sampling = thread->sampling;
	uint64_t start = clock_ticks();

	if (!thread_record(thread))
		return;

	uint64_t waits = thread_update(thread).waits;

	if (!thread->busy && thread->pace.thinned)
		absence_poll(&thread->pace, start, waits);
	thread->pace.sampled = start;
	samples_add(thread, &sampling->space, context, periods);
	timing_refresh(thread);
	process_update(!threads_are_several() || sampling->taken++ % UPDATES_APART == 0);
	process_expect_end(SP_END_UNKNOWN);
	/* The kernel installs this as the handler returns. */
	if (context->uc_stack.ss_flags & SS_DISABLE && sampling->signal_stack.ss_sp)
		context->uc_stack = sampling->signal_stack;
	if (!thread->busy)
		thread->overhead += own_time_since(start);
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
	struct thread *thread = info->si_value.sival_ptr;

	if (info->si_code != SI_TIMER) {
		if ((uintptr_t)previous_handler > (uintptr_t)SIG_IGN)
			previous_handler(signal, info, context);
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
	PUBLISH(previous_handler, found.handler);
	return SYS(rt_sigaction, SAMPLE_SIGNAL, &own, NULL, sizeof own.mask) == 0;
}

void sampler_keep_signal(void)
{
	if (old_loader && settings.sample_period_ns)
		take_signal();
}

static void install_stack(struct sampling *sampling)
{
	if (!sampling->signal_stack.ss_sp)
		sampling->signal_stack = (stack_t){ .ss_sp = memory_inherited(SIGNAL_STACK_SIZE),
			                            .ss_size = SIGNAL_STACK_SIZE - 1 };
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

static bool start_timer(struct thread *thread)
{
	struct sampling *sampling = thread->sampling;
	struct sigevent event = { .sigev_value.sival_ptr = thread,
		                  .sigev_signo = SAMPLE_SIGNAL,
		                  .sigev_notify = SIGEV_THREAD_ID,
		                  ._sigev_un._tid = thread->tid };
	struct itimerspec times = { timespec_of(settings.sample_period_ns), timespec_of(first_expiry()) };
	clockid_t clock = platform.sample_user_time ? THREAD_USER_CLOCK : CLOCK_THREAD_CPUTIME_ID;

	sampling->running = SYS(timer_create, clock, &event, &sampling->timer) == 0;
	return sampling->running && SYS(timer_settime, sampling->timer, 0, &times, NULL) == 0;
}

void sampler_begin(struct thread *thread)
{
	if (!settings.sample_period_ns)
		return;
	if (!thread->sampling)
		thread->sampling = memory_per_process(sizeof *thread->sampling);
	if (thread->sampling)
		provide_stack(thread->sampling);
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

static void give_up(struct thread *thread)
{
	if (thread->sampling->running)
		store_lose(SP_LOST_TIMERS);
	sampler_stop(thread);
}

/* A sample may arrive while one of the program's handlers runs there. */
static bool is_too_small(const stack_t *stack)
{
	size_t frame =
	        smaller(larger(startup_value(AT_MINSIGSTKSZ), ARCH_SIGNAL_FRAME / 2), ARCH_SIGNAL_FRAME);

	return stack->ss_size < 2 * frame + HANDLER_STACK_USE;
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
	if (is_too_small(&found))
		give_up(thread);
	give_up_on_sharers(thread);
}

bool sampler_call_sigaltstack(const stack_t *wanted, stack_t *old)
{
	struct sampling *sampling = this_thread->sampling;
	const stack_t none = { .ss_flags = SS_DISABLE };
	stack_t found = { 0 };

	if (!sampling)
		return false;
	/* A sample in between would put the recorder's stack back. */
	lock_take();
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
