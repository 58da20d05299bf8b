#include "src/sandbox.h"

#include "src/base/clock.h"
#include "src/base/lock.h"
#include "src/base/memory.h"
#include "src/base/seccomp.h"
#include "src/base/text.h"
#include "src/code-changes.h"
#include "src/measure/samples/sampler.h"
#include "src/objects/objects.h"
#include "src/measure/times/calibrate.h"
#include "src/patch/thunks.h"
#include "src/store/process.h"
#include "src/store/store.h"

#include <linux/audit.h>
#include <linux/prctl.h>
#include <linux/sched.h>
#include <linux/seccomp.h>

#ifndef PR_SET_SYSCALL_USER_DISPATCH
#define PR_SET_SYSCALL_USER_DISPATCH 59
#endif

enum {
	SPARE_MEMORY = 32 << 20,
	SPARE_THUNKS = 4096,
	SET_THREAD_POINTER = 0x1002, /* x86's ARCH_SET_FS */
};

#define OWN_ABI ((uint32_t)ARCH_MACHINE | __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE)
#define WITHOUT_KERNEL                                                                                       \
	"From then on it was not sampled, its waits and the libraries that it loaded were not watched, and " \
	"how it ended is not known."

/* Work that takes several of these must not stop half-way. Any other call may fail on its own. */
static const uint16_t needed_calls[] = {
	SYS_rt_sigreturn,  SYS_rt_sigprocmask, SYS_rt_sigaction,  SYS_sigaltstack, SYS_timer_create,
	SYS_timer_settime, SYS_timer_delete,   SYS_futex,         SYS_nanosleep,   SYS_getpid,
	SYS_gettid,        SYS_getrusage,      SYS_clock_gettime, SYS_prlimit64,   SYS_mmap,
	SYS_munmap,        SYS_mprotect,       SYS_madvise,       SYS_openat,      SYS_close,
	SYS_read,          SYS_write,          SYS_fstat,         SYS_fallocate,   SYS_ftruncate,
	SYS_flock,
};

/* False in a child that borrows the process's memory, whose rights are not the recorder's concern. */
static bool attach(void)
{
	process_forked();
	return process_is_caller() && thread_attach() && thread_record(this_thread);
}

void sandbox_prepare(void)
{
	if (!lock_try())
		return;
	if (attach())
		store_reserve();
	lock_release();
}

static void prepare_to_lose(unsigned permits)
{
	calibrate_once();
	threads_take_states();
	process_update(true);
	if (permits & MAY_CALL_KERNEL) {
		store_reserve();
		thunks_prepare(SPARE_THUNKS);
		memory_reserve(SPARE_MEMORY);
		sampler_pause_all();
	}
	if (permits & MAY_READ_CLOCK)
		clock_stop();
	permits_lose(permits);
}

static void regain(unsigned permits, enum sp_waits waits)
{
	process_set_waits(waits);
	permits_regain(permits);
	if (permits & MAY_READ_CLOCK)
		clock_resume();
	lock_take();
	if (permits & MAY_CALL_KERNEL)
		sampler_resume_all();
	lock_release();
}

/* CALL takes PERMITS away if it succeeds. By then it is too late to prepare, so that comes first. */
static void attempt(struct hooked_call *call, unsigned permits, const char *warning)
{
	permits &= ~LOAD(permits_lost);
	if (!permits || !lock_try())
		return;
	/* Under an earlier filter there is no telling who calls, and nothing is left to prepare. */
	bool concerned = !may(MAY_CALL_KERNEL) || attach();
	enum sp_waits waits = concerned ? process_give_up_waits() : SP_WAITS_OFF;

	if (concerned)
		prepare_to_lose(permits);
	lock_release();
	if (!concerned)
		return;
	if ((int)hook_call_original(call) == -1) {
		regain(permits, waits);
		return;
	}
	if (store_header())
		store_text(SP_TEXT_WARNING, TEXT_LIST(warning));
}

static void enter_strict_mode(struct hooked_call *call)
{
	attempt(call, MAY_CALL_KERNEL | MAY_READ_CLOCK,
	        "The program entered seccomp's strict mode, so calls were counted but no longer "
	        "timed. " WITHOUT_KERNEL);
}

/* Most filters forbid a few dangerous calls. Under those the recorder goes on, and avoids just these. */
static bool can_go_on_under(const struct sock_fprog *filter)
{
	if (!may(MAY_CALL_KERNEL) ||
	    !sys_range_readable((uintptr_t)filter->filter, filter->len * sizeof *filter->filter))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(needed_calls); i++)
		if (!seccomp_allows(filter->filter, filter->len, OWN_ABI, needed_calls[i]))
			return false;
	for (unsigned number = 0; number < SYS_NUMBERS; number++)
		if (!seccomp_allows(filter->filter, filter->len, OWN_ABI, number))
			sys_avoid(number);
	return true;
}

static void install_filter(struct hooked_call *call, uintptr_t filter)
{
	/* libseccomp first asks what the kernel has, by calls that name no filter. */
	if (filter &&
	    !(sys_range_readable(filter, sizeof(struct sock_fprog)) && can_go_on_under((const void *)filter)))
		attempt(call, MAY_CALL_KERNEL,
		        "The program installed a seccomp filter that forbids system calls which soprof "
		        "needs. " WITHOUT_KERNEL);
}

void sandbox_on_prctl(struct hooked_call *call)
{
	int option = (int)call->arguments[0];
	uintptr_t mode = call->arguments[1];

	if (option == PR_SET_SECCOMP && mode == SECCOMP_MODE_STRICT)
		enter_strict_mode(call);
	else if (option == PR_SET_SECCOMP && mode == SECCOMP_MODE_FILTER)
		install_filter(call, call->arguments[2]);
	else if (option == PR_SET_SYSCALL_USER_DISPATCH && mode)
		attempt(call, MAY_CALL_KERNEL,
		        "The program turned on syscall user dispatch. " WITHOUT_KERNEL);
	else if (option == PR_SET_TSC && (unsigned)mode == PR_TSC_SIGSEGV)
		attempt(call, MAY_READ_CLOCK,
		        "The program forbade reading the CPU's clock. From then on calls were counted but "
		        "not timed, and "
		        "its waits were not watched.");
}

void sandbox_on_seccomp(struct hooked_call *call)
{
	unsigned operation = (unsigned)call->arguments[0], flags = (unsigned)call->arguments[1];

	if (operation == SECCOMP_SET_MODE_STRICT && !flags)
		enter_strict_mode(call);
	else if (operation == SECCOMP_SET_MODE_FILTER)
		install_filter(call, call->arguments[2]);
}

/* Counting goes on, though the two tasks may overwrite each other's counts. */
static void share_thread(void)
{
	if (!may(MAY_USE_THREAD) || !lock_try())
		return;
	if (attach() || store_header()) {
		calibrate_once();
		store_lose(SP_LOST_OWN_THREAD);
		process_give_up_waits();
		permits_lose(MAY_USE_THREAD);
	}
	lock_release();
}

/* Stubs find their counters through the thread pointer, and check nothing. So they must all go. */
static void give_up_thread_pointer(void)
{
	if (!lock_try())
		return;
	if (attach()) {
		threads_take_states();
		process_update(true);
		sampler_pause_all();
		process_give_up_waits();
		store_lose(SP_LOST_OWN_THREAD);
		store_text(SP_TEXT_WARNING,
		           TEXT_LIST("The program set a thread pointer of its own. Nothing was "
		                     "recorded from then on, and how it ended is not known."));
		code_changes_undo_all();
		permits_lose(MAY_CALL_KERNEL | MAY_USE_THREAD);
	}
	lock_release();
}

void sandbox_on_arch_prctl(struct hooked_call *call)
{
	if ((int)call->arguments[0] == SET_THREAD_POINTER && call->arguments[1] != arch_thread_pointer())
		give_up_thread_pointer();
}

static bool comes_from_c_library(const struct hooked_call *call)
{
	uintptr_t from = arch_plain_address(*call->return_address);
	const struct object *caller =
	        objects_place_at(thunk_at(from) ? thunk_at(from)->return_address : from).object;

	return caller && caller->flags & SP_LIBRARY_RUNTIME;
}

void sandbox_on_clone(struct hooked_call *call)
{
	unsigned flags = (unsigned)call->arguments[2];

	if (flags & CLONE_SETTLS && !comes_from_c_library(call))
		give_up_thread_pointer();
	/* A parent that waits for its child does not run beside it. */
	else if ((flags & (CLONE_VM | CLONE_VFORK | CLONE_SETTLS)) == CLONE_VM)
		share_thread();
}
