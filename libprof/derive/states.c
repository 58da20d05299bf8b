#include "libprof/derive/states.h"

#include <math.h>

#include "libprof/util/numbers.h"

enum {
	FITTING_STEPS = 24,
};

/* The kernel's figures are taken ever more seldom, so those of a live or killed thread are old. Since then
 * its waits are known, and if it is sampled its CPU time. What they leave, REST_NS, is divided as it was
 * before. */
static void divide_rest(struct prof_states *s, const struct thread_facts *facts, uint64_t rest_ns)
{
	const struct sp_thread_states *taken = facts->record;
	uint64_t running = facts->sampled ? 0 : u64_max(taken->cpu_ns, 1);
	uint64_t unseen = u64_sub(s->blocked_ns, facts->waited_ns);
	uint64_t whole = u64_sum(running, u64_sum(unseen, taken->no_core_ns));
	uint64_t ran_ns = u64_min(u64_share(rest_ns, running, whole), rest_ns);
	uint64_t slept_ns = whole || facts->waits_watched ? u64_share(rest_ns, unseen, whole) : rest_ns;

	s->running_ns += ran_ns;
	s->blocked_ns += u64_min(slept_ns, rest_ns - ran_ns);
}

/* The part of the waits that went to waking up. It is known up to the kernel's figures, which leave THEN_NS
 * of blocked time. Later it is taken to go on in step with the waits or the CPU time, whichever gives less.
 */
static uint64_t wake_up_delays(const struct thread_facts *facts, uint64_t then_ns, uint64_t running_ns)
{
	uint64_t earlier_ns = u64_sub(facts->waited_ns, u64_sum(facts->later_ended_ns, facts->later_open_ns));
	uint64_t known_ns = u64_min(u64_sub(earlier_ns, then_ns), facts->record->no_core_ns);
	uint64_t cpu_ns = facts->record->cpu_ns;

	return u64_sum(known_ns, u64_min(u64_share(known_ns, facts->later_ended_ns, earlier_ns),
	                                 u64_share(known_ns, u64_sub(running_ns, cpu_ns), cpu_ns)));
}

struct prof_states states_of_thread(const struct thread_facts *facts)
{
	const struct sp_thread_states *taken = facts->record;
	const struct sp_thread *thread = &taken->thread;
	struct prof_states s = {
		.known = true,
		.no_core_known = !(thread->record.flags & SP_THREAD_NO_RUN_DELAY),
		.life_ns = u64_sum(taken->life_ns,
		                   u64_sub(facts->end_ns, u64_max(taken->taken_ns, thread->start_ns))),
	};

	s.running_ns =
	        u64_min(u64_max(taken->cpu_ns, u64_sum(thread->user_ns, thread->system_ns)), s.life_ns);

	uint64_t most = u64_sub(s.life_ns - s.running_ns, taken->no_core_ns);
	uint64_t then = u64_sub(taken->life_ns, u64_sum(taken->cpu_ns, taken->no_core_ns));

	/* If the probes saw every time that it slept, the rest was stolen by a hypervisor or by interrupts.
	 */
	if (taken->sleeps <= facts->waits) {
		uint64_t stolen = u64_sub(then, facts->waited_ns);

		most = u64_sub(most, stolen);
		then -= stolen;
	}
	uint64_t waited_ns = u64_sub(facts->waited_ns, wake_up_delays(facts, then, s.running_ns));

	s.blocked_ns = u64_min(u64_max(then, waited_ns), most);
	divide_rest(&s, facts, most - s.blocked_ns);
	s.unseen_ns = u64_sub(s.blocked_ns, facts->waited_ns);
	s.no_core_ns = s.life_ns - s.running_ns - s.blocked_ns;
	return s;
}

struct prof_states states_since(struct prof_states now, struct prof_states before)
{
	now.life_ns = u64_sub(now.life_ns, before.life_ns);
	now.running_ns = u64_min(u64_sub(now.running_ns, before.running_ns), now.life_ns);
	now.blocked_ns = u64_min(u64_sub(now.blocked_ns, before.blocked_ns), now.life_ns - now.running_ns);
	now.no_core_ns = now.life_ns - now.running_ns - now.blocked_ns;
	now.unseen_ns = u64_sub(now.unseen_ns, before.unseen_ns);
	return now;
}

void states_limit_blocked(struct prof_states *states, uint64_t waited_ns)
{
	uint64_t excess = u64_sub(states->blocked_ns, u64_sum(waited_ns, states->unseen_ns));

	states->blocked_ns -= excess;
	states->no_core_ns += excess;
}

/* About DELAY_NS for each wake-up, and ever less as that nears all that the wait can give. */
static double delay_within(const struct fitted_wait *wait, double delay_ns)
{
	double wanted = delay_ns * (double)wait->wake_ups,
	       most = (double)u64_min(wait->most_delay_ns, wait->ns);

	return wanted > 0 && most > 0 ? wanted * most / hypot(wanted, most) : 0;
}

/* The delay for each wake-up that takes EXCESS_NS from the waits, if any does. */
static double find_delay(const struct fitted_wait *waits, size_t count, double excess_ns)
{
	double low = 0, high = log2(excess_ns) + 16;

	for (int step = 0; step < FITTING_STEPS; step++) {
		double middle = (low + high) / 2, delay_ns = exp2(middle) - 1, sum = 0;

		for (size_t i = 0; i < count; i++)
			sum += delay_within(&waits[i], delay_ns);
		*(sum < excess_ns ? &low : &high) = middle;
	}
	return exp2(high) - 1;
}

static uint64_t sum_of(const struct fitted_wait *waits, size_t count)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < count; i++)
		u64_add(&sum, waits[i].ns);
	return sum;
}

void waits_fit(struct fitted_wait *waits, size_t count, uint64_t blocked_ns)
{
	uint64_t excess = u64_sub(sum_of(waits, count), blocked_ns);
	double delay_ns = excess ? find_delay(waits, count, (double)excess) : 0;

	for (size_t i = 0; i < count; i++)
		waits[i].ns = u64_sub(waits[i].ns, u64_round(delay_within(&waits[i], delay_ns)));

	uint64_t sum = sum_of(waits, count), left = blocked_ns;

	for (size_t i = 0; sum > blocked_ns && i < count; i++) {
		waits[i].ns = u64_min(u64_share(blocked_ns, waits[i].ns, sum), left);
		left -= waits[i].ns;
	}
}
