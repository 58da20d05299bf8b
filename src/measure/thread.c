#include "src/measure/thread.h"

#include "src/base/clock.h"
#include "src/base/lock.h"
#include "src/base/memory.h"
#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/patch/hooks.h"
#include "src/store/process.h"
#include "src/measure/samples/sampler.h"
#include "src/store/store.h"
#include "src/measure/times/strays.h"
#include "src/measure/times/timing.h"

#include <linux/prctl.h>

/* An ended thread keeps its own record while these last. After that a new thread takes it over, so that the
 * profile follows the number of live threads. */
enum {
	KEPT_THREADS = 48,
	KEPT_BUSY_THREADS = 256,
	BUSY_NS = 100000000,
	CANDIDATES = 4,
};

static struct thread unattached;

__thread struct thread *this_thread = &unattached;

static struct {
	struct thread *all, *main;
	struct thread *ended, *last_ended; /* a queue of those that may be dead */
	unsigned kept, kept_busy;
} * threads;

bool threads_start(void)
{
	threads = memory_per_process(sizeof *threads);
	return threads;
}

uint64_t own_time_since(uint64_t start)
{
	return smaller(clock_ticks() - start, pace_limits.gap);
}

static void enqueue(struct thread *thread)
{
	thread->next_ended = NULL;
	if (threads->ended)
		threads->last_ended->next_ended = thread;
	else
		threads->ended = thread;
	threads->last_ended = thread;
}

static bool keep(const struct thread *dead)
{
	bool busy = dead->record && dead->record->threads == 1 &&
	            dead->record->user_ns + dead->record->system_ns >= BUSY_NS;

	if (busy && threads->kept_busy < KEPT_BUSY_THREADS)
		return ++threads->kept_busy;
	return threads->kept < KEPT_THREADS && ++threads->kept;
}

static struct thread *take_over_dead_thread(long pid)
{
	for (int i = 0; i < CANDIDATES && threads->ended; i++) {
		struct thread *thread = threads->ended;

		threads->ended = thread->next_ended;
		if (SYS(tgkill, pid, thread->tid, 0) != -ESRCH) {
			enqueue(thread);
			continue;
		}
		sampler_stop(thread);
		timing_abandon_all(thread);
		if (keep(thread) || !thread->record)
			continue;
		thread->earlier = (struct cpu_time){ .user_ns = thread->record->user_ns,
			                             .system_ns = thread->record->system_ns };
		thread->record->threads++;
		thread->record->end_ns = 0;
		return thread;
	}
	return NULL;
}

static struct thread *new_thread(void)
{
	struct thread *thread = memory_per_process(sizeof *thread);

	if (!thread)
		return NULL;
	timing_start_thread(thread);
	thread->next = threads->all;
	threads->all = thread;
	return thread;
}

static void begin(struct thread *thread, int tid, bool is_main)
{
	static uintptr_t main_stack_top;
	uintptr_t here = (uintptr_t)__builtin_frame_address(0);

	thread->tid = tid;
	thread->ended = false;
	thread->signal_stack = (struct address_range){ 0 };
	if (!main_stack_top) {
		struct cpu_time before_exec = cpu_time_of(RUSAGE_THREAD);

		main_stack_top = (uintptr_t)startup.argv;
		thread->earlier = (struct cpu_time){ .user_ns = -before_exec.user_ns,
			                             .system_ns = -before_exec.system_ns };
	}
	stack_extent_start(&thread->stack, here, main_stack_top, (uintptr_t)&this_thread);
	if (is_main)
		threads->main = thread;
	else if (!hook_is_installed(HOOK_THREAD_END))
		enqueue(thread);
	/* Only a forked child's first thread waits with its record. */
	if (store_header() || !is_main)
		thread_record(thread);
	if (thread->record)
		thread->record->tid = (uint32_t)tid;
	sampler_begin(thread);
}

struct thread *thread_attach(void)
{
	if (this_thread->top)
		return this_thread;
	process_forked();
	long pid = SYS(getpid), tid = SYS(gettid);
	bool is_main = pid == tid && pid > 0;
	/* glibc 2.31 resets the main thread's TLS after it has loaded everything. */
	struct thread *thread = is_main ? threads->main : NULL;

	if (!thread) {
		thread = take_over_dead_thread(pid);
		if (!thread && !(thread = new_thread()))
			return NULL;
		begin(thread, (int)tid, is_main);
	}
	counters_use(&thread->counters);
	return this_thread = thread;
}

bool thread_record(struct thread *thread)
{
	if (thread->record)
		return true;
	process_open_profile();
	struct sp_thread *record = store_add(sizeof *record, SP_LOST_RECORDS, &thread->ref);

	if (!record)
		return false;
	record->tid = (uint32_t)thread->tid;
	record->threads = 1;
	record->start_ns = thread == threads->main ? 0 : process_age_ns();
	SYS(prctl, PR_GET_NAME, record->name);
	store_finish(record, SP_THREAD, 0);
	thread->record = record;
	return true;
}

struct cpu_time thread_update(struct thread *thread)
{
	struct cpu_time now = cpu_time_of(RUSAGE_THREAD);

	if (thread->record && may(MAY_CALL_KERNEL)) {
		thread->record->user_ns = now.user_ns + thread->earlier.user_ns;
		thread->record->system_ns = now.system_ns + thread->earlier.system_ns;
		SYS(prctl, PR_GET_NAME, thread->record->name);
	}
	return now;
}

void thread_end(void)
{
	struct thread *thread = this_thread;

	sampler_leave_program_stack(thread);
	if (!thread->top || !thread->record || thread->ended || thread == threads->main || !lock_try())
		return;
	thread->ended = true;
	timing_end_thread(thread);
	thread_update(thread);
	thread->record->end_ns = process_age_ns();
	enqueue(thread);
	lock_release();
}

void threads_finish(void)
{
	for (struct thread *thread = threads->all; thread; thread = thread->next)
		if (thread != this_thread && !thread->ended)
			strays_leave_behind(thread);
	if (!this_thread->top)
		return;
	timing_end_thread(this_thread);
	timing_close_all(this_thread);
	thread_update(this_thread);
	sampler_stop(this_thread);
}

bool threads_are_several(void)
{
	return threads->all && threads->all->next;
}

struct thread *threads_first(void)
{
	return threads->all;
}
