/* The traced side. It is built with -fexceptions, so that a clean-up runs only if the unwinder gets to it. */
#include "single-step.h"

#include <errno.h>
#include <execinfo.h>
#include <linux/futex.h>
#include <pthread.h>
#include <setjmp.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

static const struct scenario *scenario;
static enum action action;
static sigjmp_buf way_out;
static volatile int parked;
static volatile bool handled, cleaned, outlasted_wait;

/* No hook or probe lies on this way into the kernel, so no breakpoint does. */
static inline __attribute__((always_inline)) long bare_syscall(long number, long a, long b, long c, long d)
{
#ifdef __x86_64__
	register long fourth __asm__("r10") = d;

	__asm__ volatile("syscall"
	                 : "+a"(number)
	                 : "D"(a), "S"(b), "d"(c), "r"(fourth)
	                 : "rcx", "r11", "memory");
	return number;
#else
	register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b,
	                 x2 __asm__("x2") = c, x3 __asm__("x3") = d;

	__asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
	return x0;
#endif
}

static void on_disturbance(int number)
{
	int saved = errno;
	void *frames[32];

	handled = true;
	if (action == JUMP || action == JUMP_ALTERNATE)
		siglongjmp(way_out, 1);
	call_library();
	if (action == CALL_ALTERNATE && scenario->flags & SIGNAL_SAFE)
		backtrace(frames, 32);
	if (scenario->flags & WAITS)
		scenario->run();
	errno = saved;
}

static void mark(void)
{
	bare_syscall(SYS_tkill, shared->thread, MARKER, 0, 0);
}

KEEP void trial_finished(void)
{
	mark();
}

KEEP static void run_traced(void)
{
	int tid = (int)bare_syscall(SYS_gettid, 0, 0, 0, 0);

	CHECK(ptrace(PTRACE_TRACEME) == 0);
	__atomic_store_n(&shared->thread, tid, __ATOMIC_SEQ_CST);
	if (action == CANCEL && !(scenario->flags & WAITS))
		pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
	mark();
	scenario->run();
	trial_finished();
	outlasted_wait = true;
	pthread_testcancel();
}

static void clean(void *unused)
{
	cleaned = true;
}

static void check_signal_mask(void)
{
	sigset_t blocked;

	CHECK(pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && sigisemptyset(&blocked));
}

static void *run_trial(void *unused)
{
	char alternate[64 << 10];

	if (action == CALL_ALTERNATE || action == JUMP_ALTERNATE)
		CHECK(sigaltstack(&(stack_t){ .ss_sp = alternate, .ss_size = sizeof alternate }, NULL) == 0);
	while (!parked)
		bare_syscall(SYS_futex, (long)&parked, FUTEX_WAIT_PRIVATE, false, 0);
	scenario->prepare();
	pthread_cleanup_push(clean, NULL);
	if (!sigsetjmp(way_out, 1))
		run_traced();
	pthread_cleanup_pop(0);
	check_signal_mask();
	call_library();
	CHECK(sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL) == 0);
	return NULL;
}

/* A breakpoint is there for every thread, so this one runs nothing else meanwhile, not even a sample. But it
 * must answer when another thread calls setuid. */
static char park_until_command(int tracer)
{
	unsigned long all = ~0UL, before;
	char command = 0;
	bool answers = strcmp(scenario->name, "setuid") == 0;

	bare_syscall(SYS_rt_sigprocmask, SIG_BLOCK, answers ? 0 : (long)&all, (long)&before, sizeof all);
	parked = true;
	bare_syscall(SYS_futex, (long)&parked, FUTEX_WAKE_PRIVATE, 1, 0);
	CHECK(bare_syscall(SYS_read, tracer, (long)&command, 1, 0) == 1);
	bare_syscall(SYS_rt_sigprocmask, SIG_SETMASK, (long)&before, 0, sizeof all);
	return command;
}

static void hold_trial(int tracer)
{
	pthread_t thread;
	void *result;

	parked = handled = cleaned = outlasted_wait = false;
	CHECK(pthread_create(&thread, NULL, run_trial, NULL) == 0);
	bool cancels = park_until_command(tracer) == CANCEL_AND_JOIN;

	if (cancels)
		CHECK(pthread_cancel(thread) == 0 && write(tracer, "", 1) == 1);
	CHECK(pthread_join(thread, &result) == 0);
	CHECK(cancels ? result == PTHREAD_CANCELED && cleaned : handled == shared->disturbed);
	CHECK(!(cancels && shared->before_wait && outlasted_wait));
}

void work_for(int tracer, const struct scenario *chosen_scenario, enum action chosen_action)
{
	struct sigaction disturbance = { .sa_handler = on_disturbance };
	char byte;

	scenario = chosen_scenario;
	action = chosen_action;
	if (action == CALL_ALTERNATE || action == JUMP_ALTERNATE)
		disturbance.sa_flags = SA_ONSTACK;
	CHECK(sigaction(DISTURBANCE, &disturbance, NULL) == 0 && signal(MARKER, SIG_IGN) != SIG_ERR);
	while (read(tracer, &byte, 1) == 1) {
		hold_trial(tracer);
		CHECK(write(tracer, "", 1) == 1);
	}
}
