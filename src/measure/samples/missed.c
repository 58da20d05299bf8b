#include "src/measure/samples/missed.h"

#include "src/base/clock.h"
#include "src/measure/stacks/stacks.h"
#include "src/setup/settings.h"

/* Only if it was measured to take most of them. */
static bool give_to_busiest_syscall(struct thread *thread, uint64_t periods)
{
	uint64_t ticks = clock_ticks_from_ns(periods * settings.sample_period_ns);

	if (!periods || !thread->busiest_syscall || thread->busiest_lead < ticks - ticks / 4)
		return false;
	struct function *function = context_function(thread->busiest_syscall);

	samples_add_periods(thread,
	                    &(struct sample){ .context = thread->busiest_syscall,
	                                      .function = function,
	                                      .address = function->address },
	                    periods, 1);
	return true;
}

static const struct neighbour *earlier(const struct missed *missed, uint64_t age)
{
	return &missed->recent[(missed->count - 1 - age) % MISSED_NEIGHBOURS];
}

/* In proportion to their own periods. A short gap reaches only the nearest ones. */
static void give_to_recent(const struct missed *missed, struct thread *thread, uint64_t periods)
{
	uint64_t reach = 0, weight = 0;

	while (reach < smaller(missed->count, MISSED_NEIGHBOURS) && weight < periods)
		weight += earlier(missed, reach++)->periods;
	while (reach--) {
		const struct neighbour *neighbour = earlier(missed, reach);
		uint64_t share = periods * neighbour->periods / weight;

		if (share)
			samples_add_periods(thread, &neighbour->sample, share, 0);
		periods -= share;
		weight -= neighbour->periods;
	}
}

void missed_add_sample(struct missed *missed, struct thread *thread, const void *signal_context, uint64_t met,
                       uint64_t unmet)
{
	if (unmet && !give_to_busiest_syscall(thread, unmet)) {
		uint64_t before = missed->count ? unmet / 2 : 0;

		give_to_recent(missed, thread, before);
		missed->owed += unmet - before;
		missed->instalment = (missed->owed + MISSED_NEIGHBOURS - 1) / MISSED_NEIGHBOURS;
	}
	uint64_t paid = smaller(missed->owed, met * missed->instalment);
	struct sample sample = samples_add(thread, signal_context, met + paid);

	if (!sample.function)
		return;
	missed->owed -= paid;
	missed->recent[missed->count++ % MISSED_NEIGHBOURS] = (struct neighbour){ sample, met };
}

bool missed_add_last(struct missed *missed, struct thread *thread, uint64_t unmet)
{
	give_to_recent(missed, thread, missed->owed);
	missed->owed = 0;
	if (give_to_busiest_syscall(thread, unmet))
		return true;
	if (!unmet || !missed->count)
		return false;
	give_to_recent(missed, thread, unmet);
	return true;
}
