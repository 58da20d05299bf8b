#include "src/handlers.h"

#include "src/arch/measure.h"
#include "src/arch/unwind.h"
#include "src/base/lock.h"
#include "src/base/memory.h"
#include "src/base/sys.h"
#include "src/children.h"
#include "src/code-changes.h"
#include "src/exit.h"
#include "src/interrupted.h"
#include "src/measure/samples/sampler.h"
#include "src/measure/times/timing.h"
#include "src/objects/objects.h"
#include "src/patch/hooks.h"
#include "src/patch/stub-targets.h"
#include "src/sandbox.h"
#include "src/setup/platform.h"
#include "src/setup/run.h"
#include "src/store/process.h"
#include "src/measure/waits/waits.h"
#include "src/measure/waits/syscall-table.h"

/* Linux 5.1, on every CPU. */
#ifndef SYS_io_uring_enter
#define SYS_io_uring_enter 426
#endif
/* Linux 5.13. */
#ifndef SYS_landlock_restrict_self
#define SYS_landlock_restrict_self 446
#endif

static void on_thread_start(struct hooked_call *call __attribute__((unused)))
{
	if (!lock_try())
		return;
	thread_attach();
	lock_release();
}

static void on_thread_end(struct hooked_call *call __attribute__((unused)))
{
	sampler_leave_program_stack(this_thread);
	sampler_catch_up(this_thread);
	waits_left(UINTPTR_MAX);
	thread_end();
}

/* Before glibc 2.34, libpthread has just set its own handler for the sampler's signal. */
static void on_libpthread_start(struct hooked_call *call __attribute__((unused)))
{
	if (!lock_try())
		return;
	sampler_keep_signal();
	lock_release();
}

static void on_exit_begun(struct hooked_call *call __attribute__((unused)))
{
	exit_begin();
}

static void on_exit_call(struct hooked_call *call)
{
	exit_finish((int)(call->arguments[0] & 255));
}

static bool expect_end(enum sp_end end)
{
	if (!process_is_caller())
		return false;
	if (lock_try()) {
		threads_take_states();
		code_changes_check_all();
		lock_release();
	}
	process_update(true);
	process_expect_end(end);
	return true;
}

/* ARGUMENTS points to exec's argv and envp. */
static void before_exec(struct hooked_call *call, const char *path, uintptr_t *arguments)
{
	arguments[1] = (uintptr_t)children_before_exec(path, (char **)arguments[0], (char **)arguments[1]);
	if (!expect_end(SP_END_EXEC))
		return;
	/* There a sample that is on its way outlives exec, and would find no handler. */
	if (platform.is_gvisor)
		sampler_pause_all();
	hook_call_original(call);
	if (platform.is_gvisor)
		sampler_resume_all();
	process_expect_end(SP_END_UNKNOWN);
}

static void on_execve(struct hooked_call *call)
{
	before_exec(call, (const char *)call->arguments[0], &call->arguments[1]);
}

static void on_fexecve(struct hooked_call *call)
{
	before_exec(call, NULL, &call->arguments[1]);
}

static void on_execveat(struct hooked_call *call)
{
	before_exec(call, (int)call->arguments[0] == AT_FDCWD ? (const char *)call->arguments[1] : NULL,
	            &call->arguments[2]);
}

/* Constructors run before la_preinit, and may fork. */
static void on_fork(struct hooked_call *call __attribute__((unused)))
{
	handlers_watch_forks();
}

static void on_abort(struct hooked_call *call __attribute__((unused)))
{
	expect_end(SP_END_ABORT);
}

/* These go by their return address, so one that a timed function reaches by a tail call needs the real one.
 */
static void on_caller_lookup(struct hooked_call *call)
{
	timing_release(call->return_address, call->sp);
}

static void on_longjmp(struct hooked_call *call)
{
	uintptr_t to = arch_jump_buffer_sp((const void *)call->arguments[0]);

	timing_jumped(call->sp, to);
	if (to)
		waits_left(to);
}

static void on_sigaltstack(struct hooked_call *call)
{
	const stack_t *wanted = (const stack_t *)call->arguments[0];

	if (this_thread->attached && wanted && sys_range_readable((uintptr_t)wanted, sizeof *wanted)) {
		uintptr_t start = (uintptr_t)wanted->ss_sp;

		this_thread->stack.signals = (struct address_range){
			start, wanted->ss_flags & SS_DISABLE ? start : start + wanted->ss_size
		};
		sys_note_signal_stack(wanted->ss_flags & SS_DISABLE ? 0 : start);
	}
	if (sampler_call_sigaltstack(wanted, (stack_t *)call->arguments[1]))
		call->arguments[0] = call->arguments[1] = 0;
}

static void on_chdir(struct hooked_call *call __attribute__((unused)))
{
	run_leaving_directory();
}

static void on_losing_access(struct hooked_call *call __attribute__((unused)))
{
	sandbox_prepare();
}

static void on_sigaction(struct hooked_call *call)
{
	if (sampler_call_sigaction((int)call->arguments[0], (const void *)call->arguments[1],
	                           (void *)call->arguments[2], call->arguments[3]))
		call->arguments[1] = call->arguments[2] = 0;
}

static void on_io_uring_enter(struct hooked_call *call)
{
	sampler_spare_ring_wait((unsigned)call->arguments[2], (unsigned)call->arguments[3],
	                        &call->arguments[4], call->seventh);
}

static void on_liburing_setup(struct hooked_call *call __attribute__((unused)))
{
	sampler_avoid_kernel();
}

static void on_arch_prctl(struct hooked_call *call)
{
	sandbox_on_arch_prctl(call);
	if (arch_asks_for_more_state(call->arguments[0]) && (int)hook_call_original(call) == 0)
		sampler_check_program_stacks();
}

/* A program may go through syscall() for any of the calls that have a hook, and must for a few. */
static void on_syscall(struct hooked_call *call)
{
	static const struct {
		int number;
		void (*run)(struct hooked_call *call);
	} calls[] = {
		{ SYS_exit_group, on_exit_call },
		{ SYS_execve, on_execve },
		{ SYS_execveat, on_execveat },
		{ SYS_chdir, on_chdir },
		{ SYS_fchdir, on_chdir },
		{ SYS_chroot, on_losing_access },
		{ SYS_pivot_root, on_losing_access },
		{ SYS_landlock_restrict_self, on_losing_access },
		{ SYS_prctl, sandbox_on_prctl },
		{ SYS_seccomp, sandbox_on_seccomp },
		{ SYS_mprotect, code_changes_on_mprotect },
		{ SYS_pkey_mprotect, code_changes_on_mprotect },
		{ SYS_madvise, code_changes_on_madvise },
#ifdef SYS_arch_prctl
		{ SYS_arch_prctl, on_arch_prctl },
#endif
		{ SYS_sigaltstack, on_sigaltstack },
		{ SYS_rt_sigaction, on_sigaction },
		{ SYS_io_uring_enter, on_io_uring_enter },
	};
	int number = (int)*call->arguments++;

	for (size_t i = 0; number != SYS_futex && i < ARRAY_SIZE(calls); i++)
		if (calls[i].number == number)
			calls[i].run(call);
}

static const struct hook hooks[] = {
	/* Every new thread calls the first, and the second as it ends. Both are private to glibc. */
	[HOOK_THREAD_START] = { "__ctype_init", ALWAYS, on_thread_start },
	[HOOK_THREAD_END] = { "__call_tls_dtors", ALWAYS, on_thread_end },
	[HOOK_EXIT] = { "_exit", ALWAYS, on_exit_call },
	{ "__libc_pthread_init", IF_SAMPLING, on_libpthread_start },
	{ "exit", IF_LIBS_NAMED, on_exit_begun },
	{ "fork", ALWAYS, on_fork },
	{ "execve", ALWAYS, on_execve },
	{ "fexecve", ALWAYS, on_fexecve },
	{ "execveat", ALWAYS, on_execveat },
	{ "abort", ALWAYS, on_abort },
	{ "chdir", ALWAYS, on_chdir },
	{ "fchdir", ALWAYS, on_chdir },
	{ "prctl", ALWAYS, sandbox_on_prctl },
	{ "clone", ALWAYS, sandbox_on_clone },
	{ "arch_prctl", ALWAYS, on_arch_prctl },
	{ "mprotect", ALWAYS, code_changes_on_mprotect },
	{ "pkey_mprotect", ALWAYS, code_changes_on_mprotect },
	{ "madvise", ALWAYS, code_changes_on_madvise },
	{ "syscall", ALWAYS, on_syscall },
	{ "dlopen", FOR_TAIL_CALLS, on_caller_lookup },
	{ "dlmopen", FOR_TAIL_CALLS, on_caller_lookup },
	{ "dlsym", FOR_TAIL_CALLS, on_caller_lookup },
	{ "dlvsym", FOR_TAIL_CALLS, on_caller_lookup },
	{ "dl_iterate_phdr", FOR_TAIL_CALLS, on_caller_lookup },
	{ "longjmp", ALWAYS, on_longjmp },
	{ "__longjmp_chk", ALWAYS, on_longjmp },
	{ "_Unwind_ForcedUnwind", ALWAYS, interrupted_prepare_unwinding },
	{ "_Unwind_RaiseException", ALWAYS, interrupted_prepare_unwinding },
	{ "_Unwind_Resume", ALWAYS, interrupted_resume_unwinding },
	{ "_Unwind_DeleteException", ALWAYS, interrupted_end_unwinding },
	{ "sigaltstack", ALWAYS, on_sigaltstack },
	{ "io_uring_setup", IF_SAMPLING, on_liburing_setup },
	{ "io_uring_queue_init", IF_SAMPLING, on_liburing_setup },
	{ "io_uring_queue_init_mem", IF_SAMPLING, on_liburing_setup },
	{ "io_uring_queue_init_params", IF_SAMPLING, on_liburing_setup },
	{ "chroot", ALWAYS, on_losing_access },
	{ "pivot_root", ALWAYS, on_losing_access },
	{ "setuid", IF_ROOT, on_losing_access },
	{ "seteuid", IF_ROOT, on_losing_access },
	{ "setreuid", IF_ROOT, on_losing_access },
	{ "setresuid", IF_ROOT, on_losing_access },
};

_Static_assert(ARRAY_SIZE(hooks) <= HOOKS_MAX, "too many hooks");

static void forget_thread(struct thread *dead)
{
	sampler_stop(dead);
	timing_abandon_all(dead);
	waits_forget_thread(dead);
}

static bool sees_thread_ends(void)
{
	return hook_is_installed(HOOK_THREAD_END);
}

bool handlers_start(void)
{
	static const struct thread_handlers thread_handlers = { sampler_begin, counters_enter_thread,
		                                                forget_thread, sees_thread_ends };

	counters_start(sampler_keep_signal_from_libpthread);
	hooks_define(hooks, ARRAY_SIZE(hooks));
	stub_targets = (struct stub_targets){
		.count = arch_count,
		.leave = arch_leave,
		.counters = (uintptr_t)&counter_table - arch_thread_pointer(),
		.unwound = timing_unwound,
		.syscall = { [SYSCALL_BEFORE] = arch_before_syscall,
		             [SYSCALL_AFTER] = arch_after_syscall,
		             [SYSCALL_AFTER_ONLY] = arch_after_unseen_syscall,
		             [SYSCALL_BEFORE_CANCELLABLE] = arch_before_cancellable_syscall },
		.wants_syscall = syscall_is_watched,
	};
	return threads_start(&thread_handlers);
}

/* Emulators accept MADV_WIPEONFORK and ignore it. */
static void in_forked_child(void)
{
	if (this_thread->attached && !process_is_caller() && may(MAY_CALL_KERNEL))
		memory_wipe();
	on_thread_start(NULL);
}

void handlers_watch_forks(void)
{
	static bool watching;
	int (*register_atfork)(void *, void *, void (*)(void), void *) =
	        watching ? NULL : (void *)libc_function("__register_atfork");

	if (register_atfork)
		watching = register_atfork(NULL, NULL, in_forked_child, NULL) == 0;
}
