/* src/measure/waits/checks.h: asks the kernel whether a system call slept, and for how long. The clock alone
 * cannot tell sleep from work or preemption, but asking costs microseconds, so only some calls are checked.
 */
#ifndef SRC_MEASURE_WAITS_CHECKS_H
#define SRC_MEASURE_WAITS_CHECKS_H

#include "src/store/thread.h"

/* What the kernel had counted for the calling thread at one moment. */
struct reading {
	uint64_t ticks, cpu_ticks;
	uint64_t sleeps, preemptions;
};

struct checks {
	struct reading latest;
	/* Unchecked calls since then, among those that are known to sleep at times. */
	uint64_t other_calls, other_ticks;
	int64_t credit; /* ticks that checks and unwinding may still take: a share of the CPU time */
};

/* In ticks. */
extern struct check_limits {
	uint64_t notable; /* a call that seldom blocks is recorded from this length on */
	uint64_t late;    /* SP_LATE_NS */
	uint64_t lengthy; /* SP_LONG_WAIT_NS */
	uint64_t overdue; /* a reading of this age is renewed whatever the credit */
} check_limits;

void checks_begin(struct checks *checks, struct thread *thread);

/* Renews checks->latest, and pays for that. */
void checks_read(struct checks *checks, struct thread *thread);

/* A call of TICKS has just ended: takes a reading, and adds what it shows to SUMS. SLEEPS says that such
 * calls are known to sleep at times. Returns the ticks for which the call was off the CPU, if it slept. */
uint64_t checks_judge(struct checks *checks, struct thread *thread, struct sp_syscalls *sums, uint64_t ticks,
                      bool sleeps);

#endif
