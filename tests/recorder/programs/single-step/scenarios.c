#include "single-step.h"

#include "../../../hazards/common/filter.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sched.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <unwind.h>

static long call_inner(long x)
{
	return leaves_by_tail_call(&shared->calls, x) + 1;
}

static long call_outer(long (*callback)(long))
{
	return outer(&shared->calls, callback, 1, 10, 100, 1000, 0.5, 1.5);
}

static bool directly;

KEEP void call_library(void)
{
	if (directly)
		CHECK(calls_directly(&shared->calls, 3) == MIX(3) + 1);
	else
		CHECK(call_outer(call_inner) == MIX(2) + 1 + 5320 + 20);
}

static void nothing(void)
{
}

static void make_hot(void)
{
	for (int i = 0; i < 20000; i++)
		call_library();
}

/* Returns how many calls it took. */
static long call_until_redirected(void)
{
	char before[96];
	long calls = 0;

	memcpy(before, calls_directly, sizeof before);
	for (; memcmp(before, calls_directly, sizeof before) == 0; calls++) {
		CHECK(calls < 100000);
		call_library();
	}
	return calls;
}

static void redirect_call(void)
{
	directly = true;
	call_until_redirected();
}

/* Without timing it is the same number in every process. */
static void find_redirecting_call(void)
{
	directly = true;
	call_library();
	pid_t child = fork();

	if (!child) {
		shared->calls_before_redirect = call_until_redirected() - 1;
		_exit(0);
	}
	CHECK(child > 0 && reap(child) == 0);
}

static void approach_redirect(void)
{
	for (long i = 0; i < shared->calls_before_redirect; i++)
		call_library();
}

static void enter_sandbox(void)
{
	forbid(NEEDED_BY_RECORDER);
}

static void (*thread_start)(void), (*thread_end)(void);

static void start_thread(void)
{
	thread_start();
}

static void end_thread(void)
{
	thread_end();
}

static void exit_at_once(void)
{
	_exit(0);
}

static void exit_normally(void)
{
	exit(0);
}

static void fork_child(void)
{
	pid_t child = fork();

	if (!child)
		raise(SIGKILL);
	CHECK(child > 0);
	reap(child);
}

static void fail_to_execute(void)
{
	CHECK(execve("/nonexistent", (char *[]){ "none", NULL }, environ) == -1 && errno == ENOENT);
}

static __thread sigjmp_buf back;

static void jump_back(int unused)
{
	siglongjmp(back, 1);
}

static void abort_and_recover(void)
{
	signal(SIGABRT, jump_back);
	if (!sigsetjmp(back, 1))
		abort();
}

static long leave_by_jump(long unused)
{
	siglongjmp(back, 1);
}

static void jump_out_of_call(void)
{
	if (!sigsetjmp(back, 0))
		call_outer(leave_by_jump);
}

static _Unwind_Reason_Code stop_at_caller(int version, _Unwind_Action actions, _Unwind_Exception_Class class,
                                          struct _Unwind_Exception *exception,
                                          struct _Unwind_Context *context, void *frame)
{
	if (_Unwind_GetCFA(context) < (uintptr_t)frame)
		return _URC_NO_REASON;
	_Unwind_DeleteException(exception);
	siglongjmp(back, 1);
}

static __thread void *unwind_to;

static void clean_up(int *unused)
{
	NOT_TAIL();
}

static long leave_by_unwinding(long unused)
{
	static __thread struct _Unwind_Exception exception;
	int then_resume __attribute__((cleanup(clean_up))) = 0;

	return _Unwind_ForcedUnwind(&exception, stop_at_caller, unwind_to);
}

static void unwind_out_of_call(void)
{
	unwind_to = __builtin_dwarf_cfa();
	if (!sigsetjmp(back, 0))
		CHECK(!call_outer(leave_by_unwinding) && !"the unwinder reached the caller");
}

static void change_directory(void)
{
	CHECK(chdir(".") == 0);
}

static void change_user(void)
{
	CHECK(setuid(getuid()) == 0);
}

static void look_up_symbol(void)
{
	CHECK(dlsym(RTLD_DEFAULT, "inner") == (void *)inner);
}

static void ask_for_alternate_stack(void)
{
	stack_t stack;

	CHECK(sigaltstack(NULL, &stack) == 0);
}

static void reset_signal_33(void)
{
	const unsigned long by_default[4] = { 0 };

	CHECK(syscall(SYS_rt_sigaction, 33, by_default, NULL, 8) == 0);
}

static void fail_to_wait_for_ring(void)
{
	CHECK(syscall(426, -1, 0, 1, 1, NULL, 0) == -1);
}

static void fail_to_enter_sandbox(void)
{
	CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 0 }) == -1);
}

static void ask_for_thread_pointer(void)
{
#ifdef SYS_arch_prctl
	unsigned long pointer;

	CHECK(syscall(SYS_arch_prctl, 0x1003, &pointer) == 0);
#else
	syscall(SYS_gettid);
#endif
}

static int exit_child(void *unused)
{
	return 0;
}

static void clone_child(void)
{
	static char stack[1 << 16];

	CHECK(clone(exit_child, stack + sizeof stack, SIGCHLD, NULL) > 0);
}

/* Outside the trial, since the way through a wait depends on whether it sleeps. */
static void reap_earlier_children(void)
{
	while (waitpid(-1, NULL, 0) > 0)
		continue;
}

static void *page_of_library(void)
{
	return (void *)((uintptr_t)inner & -(uintptr_t)getpagesize());
}

static void make_code_writable(void)
{
	CHECK(mprotect(page_of_library(), 1, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
}

static void drop_code(void)
{
	CHECK(madvise(page_of_library(), 1, MADV_DONTNEED) == 0);
}

static int zeros;

static void read_zeros(void)
{
	char byte = 1;

	CHECK(read(zeros, &byte, 1) == 1 && byte == 0);
	__atomic_fetch_add(&shared->reads, 1, __ATOMIC_RELAXED);
}

static void read_zeros_often(void)
{
	for (int i = 0; i < 200; i++)
		read_zeros();
}

static void sleep_briefly(void)
{
	CHECK(nanosleep(&(struct timespec){ 0, SLEEP_NS }, NULL) == 0 || errno == EINTR);
}

void scenarios_start(void)
{
	thread_start = (void (*)(void))dlsym(RTLD_DEFAULT, "__ctype_init");
	thread_end = (void (*)(void))dlsym(RTLD_DEFAULT, "__call_tls_dtors");
	zeros = open("/dev/zero", O_RDONLY);
	CHECK(thread_start && thread_end && zeros >= 0);
}

const struct scenario scenarios[] = {
	{ "counted-call", SIGNAL_SAFE, make_hot, call_library },
	{ "redirected-call", SIGNAL_SAFE, make_hot, call_library, redirect_call },
	{ "redirecting-call", SIGNAL_SAFE | OWN_PROCESS | COPIES_CODE, approach_redirect, call_library,
	  find_redirecting_call },
	{ "timed-call", SIGNAL_SAFE | OWN_PROCESS, call_library, call_library },
	{ "later-call", SIGNAL_SAFE, call_library, call_library },
	{ "first-call", SIGNAL_SAFE | OWN_PROCESS, nothing, call_library },
	{ "first-read", SIGNAL_SAFE | WAITS | OWN_PROCESS, nothing, read_zeros },
	{ "later-read", SIGNAL_SAFE | WAITS, read_zeros_often, read_zeros },
	{ "sleep", SIGNAL_SAFE | WAITS | SLEEPS, nothing, sleep_briefly },
	{ "thread-start", 0, nothing, start_thread },
	{ "thread-end", 0, nothing, end_thread },
	{ "_exit", OWN_PROCESS, call_library, exit_at_once },
	{ "exit", OWN_PROCESS, call_library, exit_normally },
	{ "fork", OWN_PROCESS, nothing, fork_child },
	{ "clone", 0, reap_earlier_children, clone_child },
	{ "execve", 0, nothing, fail_to_execute },
	{ "abort", OWN_PROCESS, nothing, abort_and_recover },
	{ "longjmp", 0, jump_out_of_call, jump_out_of_call },
	{ "unwinding", 0, unwind_out_of_call, unwind_out_of_call },
	{ "chdir", 0, nothing, change_directory },
	{ "setuid", OWN_PROCESS | TAKES_LOCKS, nothing, change_user },
	{ "dlsym", TAKES_LOCKS, nothing, look_up_symbol },
	{ "sigaltstack", 0, nothing, ask_for_alternate_stack },
	{ "rt_sigaction", 0, nothing, reset_signal_33 },
	{ "io_uring_enter", 0, nothing, fail_to_wait_for_ring },
	{ "arch_prctl", 0, nothing, ask_for_thread_pointer },
	{ "seccomp", OWN_PROCESS, call_library, enter_sandbox },
	{ "refused-seccomp", OWN_PROCESS, call_library, fail_to_enter_sandbox },
	{ "mprotect", OWN_PROCESS, call_library, make_code_writable },
	{ "madvise", OWN_PROCESS, call_library, drop_code },
	{ NULL },
};
