#include "src/measure/history/events.h"

#include "src/base/clock.h"
#include "src/base/memory.h"
#include "src/measure/history/table.h"
#include "src/setup/settings.h"
#include "src/store/store.h"

enum {
	FINEST_NS = 1000000,
	STEPS = 32,
	/* With the long calls, and the quarter by which the file grows ahead of its records, under 8 MB. */
	EVENT_BYTES = 5600000,
};

unsigned event_level;
uint64_t event_step;

static struct table_shape shape = { SP_EVENTS, sizeof(struct sp_event), EVENT_BYTES, 0 };
static struct table *table;

bool events_start(void)
{
	shape.first_level = event_level = highest_bit(clock_ticks_from_ns(FINEST_NS));
	event_step = (1ULL << event_level) / STEPS;
	table = memory_per_process(sizeof *table);
	return table;
}

/* Each thread's sum starts at a random point, or its first events would never outlast a thinning. */
static unsigned level_of(const uint64_t *sum, uint64_t ticks)
{
	uint64_t start = sp_checksum_step(store_header()->start_ticks, (uintptr_t)sum) & -event_step;

	return highest_bit((start + *sum) ^ (start + *sum - ticks));
}

void events_add_sample(struct thread *thread, uint64_t now, sp_ref context, const sp_ref hotspots[2],
                       uint64_t periods)
{
	uint64_t ticks = clock_ticks_from_ns(periods * settings.sample_period_ns);
	struct table_slot slot;

	thread->sampled += ticks;
	unsigned level = level_of(&thread->sampled, ticks);

	if (!table_claim(table, &shape, level, &slot))
		return;
	struct sp_event *event = slot.entry;

	event->what = context;
	event->periods = (uint32_t)smaller(periods, UINT32_MAX);
	event->hotspots[0] = hotspots[0];
	event->hotspots[1] = hotspots[1];
	table_release(slot, now, level);
}

static uint32_t share_of(uint64_t part, uint64_t whole)
{
	unsigned spare_bits = highest_bit(whole >> 32);

	return part >= whole ? (whole ? SP_SHARE_WHOLE : 0)
	                     : (uint32_t)((part >> spare_bits) * SP_SHARE_WHOLE / (whole >> spare_bits));
}

bool events_add_syscall(struct thread *thread, const struct ended_syscall *call)
{
	bool checked = call->slept_ticks != SYSCALL_UNCHECKED;
	uint32_t share = checked ? share_of(call->slept_ticks, call->ticks)
	                         : share_of(call->like->slept_ticks, call->like->checked_ticks);
	unsigned level = level_of(&thread->in_syscalls, call->ticks);
	struct table_slot slot;

	thread->blocked +=
	        (uint64_t)((unsigned __int128)larger(call->ticks, event_step) * share / SP_SHARE_WHOLE);
	if (level < event_level)
		return false;
	if (table_claim(table, &shape, level, &slot)) {
		struct sp_event *event = slot.entry;

		event->what = call->wait;
		event->slept_share = checked ? share : SP_SHARE_UNCHECKED;
		event->ticks = call->ticks;
		table_release(slot, call->end, level);
	}
	return true;
}
