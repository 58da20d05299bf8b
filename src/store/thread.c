#include "src/store/thread.h"

#include "src/base/lock.h"
#include "src/base/memory.h"
#include "src/base/startup.h"
#include "src/store/process.h"
#include "src/store/store.h"

#include <linux/prctl.h>

/* An ended thread keeps its own record while these last. After that a new thread takes it over, so that the
 * profile follows the number of live threads. */
enum {
	KEPT_THREADS = 48,
	KEPT_BUSY_THREADS = 256,
	BUSY_NS = 100000000,
	CANDIDATES = 4,
};

enum {
	OWN_WORK_MAX_NS = 200000,
	TLS_DISTANCE_MAX = 16 << 20,
};

static struct thread unattached;

__thread struct thread *this_thread = &unattached;

static struct {
	struct thread *all, *main;
	struct thread *ended, *last_ended; /* a queue of those that may be dead */
	unsigned kept, kept_busy;
} * threads;

static const struct thread_handlers *handlers;

bool threads_start(const struct thread_handlers *given)
{
	handlers = given;
	threads = memory_per_process(sizeof *threads);
	return threads;
}

uint64_t thread_charge_since(struct thread *thread, uint64_t start)
{
	uint64_t ticks = smaller(clock_ticks() - start, clock_ticks_from_ns(OWN_WORK_MAX_NS));

	thread->overhead += ticks;
	return ticks;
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
		handlers->forget(thread);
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
	thread->next = threads->all;
	threads->all = thread;
	return thread;
}

/* HERE is on the main stack, or on one with the thread's TLS at its top. */
static struct stack_extent stack_around(uintptr_t here, uintptr_t main_top, uintptr_t tls)
{
	uintptr_t top = here;

	if (main_top - here < STACK_SIZE_MAX)
		top = main_top;
	else if (tls - here < TLS_DISTANCE_MAX)
		top = tls;
	return (struct stack_extent){ .low = round_down(top, startup.page_size), .high = top };
}

static void begin(struct thread *thread, int tid, bool is_main)
{
	static uintptr_t main_stack_top;
	uintptr_t here = (uintptr_t)__builtin_frame_address(0);

	thread->tid = tid;
	thread->ended = false;
	if (!main_stack_top) {
		struct cpu_time before_exec = cpu_time_of(RUSAGE_THREAD);

		main_stack_top = (uintptr_t)startup.argv;
		thread->earlier = (struct cpu_time){ .user_ns = -before_exec.user_ns,
			                             .system_ns = -before_exec.system_ns };
	}
	thread->stack = stack_around(here, main_stack_top, (uintptr_t)&this_thread);
	thread_states_begin(&thread->states, states_of(thread), is_main && !process_is_forked());
	if (is_main)
		threads->main = thread;
	else if (!handlers->sees_ends())
		enqueue(thread);
	/* Only a forked child's first thread waits with its record. */
	if (store_header() || !is_main)
		thread_record(thread);
	if (thread->record)
		thread->record->tid = (uint32_t)tid;
	thread->attached = true;
	handlers->begin(thread);
}

struct thread *thread_attach(void)
{
	if (this_thread->attached)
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
	handlers->enter(thread);
	return this_thread = thread;
}

bool thread_record(struct thread *thread)
{
	if (thread->record)
		return true;
	process_open_profile();
	struct sp_thread *record = store_add(sizeof(struct sp_thread_states), SP_LOST_RECORDS, &thread->ref);

	if (!record)
		return false;
	record->tid = (uint32_t)thread->tid;
	record->threads = 1;
	record->start_ns = thread->states.taken_ns;
	SYS(prctl, PR_GET_NAME, record->name);
	store_finish(record, SP_THREAD, 0);
	thread->record = record;
	return true;
}

static struct cpu_time update(struct thread *thread, bool final)
{
	struct cpu_time now = cpu_time_of(RUSAGE_THREAD);

	if (!thread->record || !may(MAY_CALL_KERNEL))
		return now;
	thread->record->user_ns = now.user_ns + thread->earlier.user_ns;
	thread->record->system_ns = now.system_ns + thread->earlier.system_ns;
	if (final || (thread_states_are_due(&thread->states) && sys_stack_has_room())) {
		uint64_t signals = sys_block_signals();

		/* A child of vfork has the thread's memory, but figures of its own. */
		if (process_is_caller()) {
			thread_states_take(&thread->states, states_of(thread), thread->tid, now.waits);
			SYS(prctl, PR_GET_NAME, thread->record->name);
		}
		sys_restore_signals(signals);
	}
	return now;
}

struct cpu_time thread_update(struct thread *thread)
{
	return update(thread, false);
}

void thread_end(void)
{
	struct thread *thread = this_thread;

	if (!thread->attached || !thread->record || thread->ended || thread == threads->main || !lock_try())
		return;
	update(thread, true);
	thread->ended = true;
	thread->states.due_ns = UINT64_MAX;
	thread->record->end_ns = may(MAY_CALL_KERNEL) ? thread->states.taken_ns : process_age_ns();
	enqueue(thread);
	lock_release();
}

void threads_take_states(void)
{
	for (struct thread *thread = threads->all; thread; thread = thread->next) {
		if (thread == this_thread && !thread->ended)
			update(thread, true);
		else if (thread->record && !thread->ended)
			thread_states_take(&thread->states, states_of(thread), thread->tid, SLEEPS_UNKNOWN);
	}
}

bool threads_are_several(void)
{
	return threads->all && threads->all->next;
}

struct thread *threads_first(void)
{
	return threads->all;
}
