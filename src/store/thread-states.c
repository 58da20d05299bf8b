#include "src/store/thread-states.h"

#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/store/process.h"

enum {
	FIRST_INTERVAL_NS = 1000000,
	NEGLIGIBLE_NS = 1000000, /* off the CPU: not worth opening a file for */
};

#define LONGEST_INTERVAL_NS (2ULL * NS_PER_SECOND)

/* The process's age until which the machine counts as crowded, because a thread has waited for a core. */
static uint64_t crowded_until_ns;

/* The file has the CPU time, the run delay, and the number of times on a CPU; or zeros if they are not kept.
 */
static bool read_run_delay(int tid, uint64_t *run_delay_ns)
{
	char bytes[72];
	struct text path = TEXT_IN(bytes);

	TEXT_ADD(&path, "/proc/self/task/");
	text_add_number(&path, (unsigned)tid, 10, 0);
	TEXT_ADD(&path, "/schedstat");
	int fd = sys_open(tid == SYS(gettid) ? "/proc/thread-self/schedstat" : bytes, O_RDONLY, 0);

	if (fd < 0)
		return false;
	long length = SYS(read, fd, bytes, sizeof bytes - 1);
	const char *at = bytes;
	uint64_t figures[3] = { 0 };

	SYS(close, fd);
	bytes[length > 0 ? length : 0] = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(figures) && *at; i++, at += *at != '\0')
		figures[i] = text_take_number(&at);
	*run_delay_ns = figures[1];
	return figures[2];
}

void thread_states_begin(struct thread_states *states, struct sp_thread_states *record, bool after_exec)
{
	*states = (struct thread_states){ .taken_ns = after_exec ? 0 : process_age_ns() };
	states->due_ns = states->taken_ns + FIRST_INTERVAL_NS;
	if (after_exec) {
		states->cpu_ns = excess(clock_ns(CLOCK_THREAD_CPUTIME_ID), process_age_ns());
		states->sleeps = cpu_time_of(RUSAGE_THREAD).waits;
	}
	/* A new thread has waited for its first core before its life here begins. That would be taken from
	 * its first sleep. */
	if (after_exec || states->taken_ns < LOAD(crowded_until_ns))
		read_run_delay((int)SYS(gettid), &states->run_delay_ns);
	if (record)
		record->taken_ns = states->taken_ns;
}

bool thread_states_are_due(const struct thread_states *states)
{
	return process_age_ns() >= states->due_ns;
}

/* A thread that has not slept was waiting for a core whenever it did not run. */
static uint64_t no_core_within(struct thread_states *states, struct sp_thread_states *record, int tid,
                               uint64_t off_cpu_ns, bool slept)
{
	uint64_t run_delay_ns, earlier_ns = states->run_delay_ns;

	if (!slept) {
		states->run_delay_ns += off_cpu_ns;
		return off_cpu_ns;
	}
	if (off_cpu_ns < NEGLIGIBLE_NS)
		return 0;
	if (!read_run_delay(tid, &run_delay_ns)) {
		record->thread.record.flags |= SP_THREAD_NO_RUN_DELAY;
		return 0;
	}
	states->run_delay_ns = run_delay_ns;
	return smaller(excess(run_delay_ns, earlier_ns), off_cpu_ns);
}

void thread_states_take(struct thread_states *states, struct sp_thread_states *record, int tid,
                        uint64_t sleeps)
{
	/* The thread and one that ends the process may both come here. */
	if (__atomic_exchange_n(&states->busy, true, __ATOMIC_ACQUIRE))
		return;
	uint64_t cpu_ns = clock_ns(clock_of_thread(tid, THREAD_CLOCK_EXACT)), now_ns = process_age_ns();
	uint64_t life_ns = excess(now_ns, states->taken_ns), ran_ns = excess(cpu_ns, states->cpu_ns);

	if (cpu_ns) {
		uint64_t no_core_ns = no_core_within(states, record, tid, excess(life_ns, ran_ns),
		                                     sleeps != states->sleeps);

		if (no_core_ns >= NEGLIGIBLE_NS)
			PUBLISH(crowded_until_ns, now_ns + LONGEST_INTERVAL_NS);
		record->no_core_ns += no_core_ns;
		record->life_ns += life_ns;
		record->cpu_ns += ran_ns;
		record->later_wait_ticks = 0;
		record->sleeps += sleeps == SLEEPS_UNKNOWN ? 1 : sleeps - states->sleeps;
		record->taken_ns = states->taken_ns = now_ns;
		states->cpu_ns = cpu_ns;
		states->sleeps = sleeps == SLEEPS_UNKNOWN ? states->sleeps + 1 : sleeps;
	}
	states->due_ns = now_ns + smaller(larger(excess(now_ns, record->thread.start_ns), FIRST_INTERVAL_NS),
	                                  LONGEST_INTERVAL_NS);
	PUBLISH(states->busy, false);
}
