#include "src/measure/waits/checks.h"

#include "src/base/clock.h"
#include "src/store/process.h"

enum {
	NOTABLE_NS = 20000,
	OVERDUE_NS = 50000000,
	CREDIT_MAX_NS = 2000000,
	BUDGET_PARTS = 128, /* of the CPU time */
};

struct check_limits check_limits;

static int64_t credit_max;

static struct reading take_reading(struct thread *thread)
{
	struct cpu_time usage = thread_update(thread);
	/* The figure in getrusage is as old as the last tick. */
	uint64_t cpu_ticks = clock_ticks_from_ns(clock_ns(CLOCK_THREAD_CPUTIME_ID));

	return (struct reading){ clock_ticks(), cpu_ticks, usage.waits, usage.preemptions };
}

void checks_begin(struct checks *checks, struct thread *thread)
{
	check_limits =
	        (struct check_limits){ clock_ticks_from_ns(NOTABLE_NS), clock_ticks_from_ns(SP_LATE_NS),
		                       clock_ticks_from_ns(SP_LONG_WAIT_NS),
		                       clock_ticks_from_ns(OVERDUE_NS) };
	credit_max = (int64_t)clock_ticks_from_ns(CREDIT_MAX_NS);
	*checks = (struct checks){ .latest = take_reading(thread), .credit = credit_max };
}

void checks_read(struct checks *checks, struct thread *thread)
{
	uint64_t start = clock_ticks();
	struct reading now = take_reading(thread);
	uint64_t cost = thread_charge_since(thread, start);
	int64_t credit = checks->credit +
	                 (int64_t)(excess(now.cpu_ticks, checks->latest.cpu_ticks) / BUDGET_PARTS - cost);

	*checks = (struct checks){ .latest = now, .credit = credit < credit_max ? credit : credit_max };
	process_update(false);
}

/* If the reading before was not taken right at the call's start, other calls may explain what it shows. */
uint64_t checks_judge(struct checks *checks, struct thread *thread, struct sp_syscalls *sums, uint64_t ticks,
                      bool sleeps)
{
	struct checks before = *checks;
	const struct reading *now = &checks->latest;

	checks_read(checks, thread);
	uint64_t cpu_ticks = excess(now->cpu_ticks, before.latest.cpu_ticks);
	uint64_t off_cpu = excess(now->ticks - before.latest.ticks, cpu_ticks + before.other_ticks);
	uint64_t new_sleeps = now->sleeps - before.latest.sleeps;
	uint64_t slept_ticks = new_sleeps ? smaller(larger(off_cpu, excess(ticks, cpu_ticks)), ticks) : 0;
	/* Its time off the CPU may be a preemption, while the sleeps were the others'. */
	bool unclear = new_sleeps && new_sleeps <= before.other_calls && !sleeps &&
	               (ticks < check_limits.lengthy || now->preemptions != before.latest.preemptions) &&
	               ticks < check_limits.overdue;

	if (unclear || !now->cpu_ticks)
		return 0;
	arch_add_local(&sums->checked_calls, 1);
	arch_add_local(&sums->checked_ticks, ticks);
	arch_add_local(&sums->slept_calls, slept_ticks != 0);
	arch_add_local(&sums->slept_ticks, slept_ticks);
	return slept_ticks;
}
