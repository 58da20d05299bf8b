#include "src/counters.h"

#include "src/base/clock.h"
#include "src/base/lock.h"
#include "src/base/memory.h"
#include "src/objects.h"
#include "src/process.h"
#include "src/sampler.h"
#include "src/store.h"
#include "src/tally.h"
#include "src/thread.h"

enum {
	FIRST_SIZE = 64,
	OVERRUN = 32, /* entries past the last home, so that a search need not wrap around */
	DROPPED = 1,  /* a return address that no call has */
};

static struct counter no_counters[1];

__thread struct counter_table counter_table = { .entries = no_counters };

void counters_use(const struct counter_table *table)
{
	/* A stub reads the mask first, so it must never be larger than the table that is read next. */
	counter_table.mask = 0;
	SIGNAL_FENCE();
	counter_table.entries = table->entries ? table->entries : no_counters;
	SIGNAL_FENCE();
	counter_table.mask = table->mask;
}

static size_t homes(const struct counter_table *table)
{
	return table->entries ? table->mask / COUNTER_SIZE + 1 : 0;
}

static struct counter *end_of(const struct counter_table *table)
{
	return table->entries ? table->entries + homes(table) + OVERRUN : NULL;
}

static struct counter *home_of(const struct counter_table *table, uintptr_t return_address, uint32_t tag)
{
	return table->entries + ((uint32_t)return_address * tag & table->mask) / COUNTER_SIZE;
}

struct counter *counters_find(const struct counter_table *table, uintptr_t return_address, uint32_t tag)
{
	if (!table->entries)
		return NULL;
	for (struct counter *counter = home_of(table, return_address, tag); counter->tag; counter++)
		if (counter->return_address == return_address && counter->tag == tag)
			return counter;
	return NULL;
}

static bool is_live(const struct counter *counter)
{
	return counter->tag && counter->return_address != DROPPED;
}

/* NULL if that would fill the last entry, which ends every search. */
static struct counter *insert(struct counter_table *table, const struct counter *fresh)
{
	struct counter *counter = home_of(table, fresh->return_address, fresh->tag);

	while (is_live(counter))
		counter++;
	if (counter + 1 == end_of(table))
		return NULL;
	table->used += !counter->tag;
	*counter = *fresh;
	return counter;
}

static bool is_hot(const struct counter *counter)
{
	return counter->tally->pace.thinned;
}

/* Hot entries go first, so that they get their homes, where the stub finds them without help. */
static bool copy_into(struct counter_table *to, const struct counter_table *from)
{
	for (int hot = 1; hot >= 0; hot--)
		for (const struct counter *counter = from->entries; counter != end_of(from); counter++)
			if (is_live(counter) && is_hot(counter) == hot && !insert(to, counter))
				return false;
	return true;
}

static bool grow(struct counter_table *table)
{
	for (size_t size = larger(4 * homes(table), FIRST_SIZE); size <= UINT32_MAX / COUNTER_SIZE;
	     size *= 2) {
		struct counter_table fresh = { .mask = (uint32_t)(size - 1) * COUNTER_SIZE };

		if (!(fresh.entries = memory_per_process((size + OVERRUN) * COUNTER_SIZE)))
			return false;
		if (copy_into(&fresh, table)) {
			*table = fresh;
			counters_use(table);
			return true;
		}
	}
	return false;
}

static struct counter *add(struct thread *thread, struct place place, uintptr_t stub,
                           uintptr_t return_address)
{
	struct counter_table *table = &thread->counters;
	const struct probe *probe = probe_of_stub(place.stubs, stub);
	struct counter *counter = counters_find(table, return_address, probe->tag);

	if (counter)
		return counter;
	struct tally *tally = tally_for_call(thread, place.stubs, probe, return_address);

	if (!tally)
		return NULL;
	struct counter fresh = { return_address, probe->tag, 0, &tally->record->calls, tally };

	if (3 * (size_t)table->used >= homes(table) && !grow(table) && !table->entries)
		return NULL;
	while (!(counter = insert(table, &fresh)) && grow(table))
		continue;
	return counter;
}

struct counter *counters_add(uintptr_t stub, uintptr_t return_address)
{
	uint64_t start = clock_ticks();

	lock_take();
	struct thread *thread = thread_attach();
	struct counter *counter = NULL;

	if (thread && thread_record(thread)) {
		uint64_t overhead = thread->overhead;

		counter = add(thread, objects_place_at(stub), stub, return_address);
		sampler_keep_signal();
		lock_release();
		thread->overhead = overhead + (clock_ticks() - start);
	} else {
		lock_release();
	}
	if (!counter)
		store_lose(SP_LOST_CALL_SITES);
	return counter;
}

void counters_forget(struct counter_table *table, const struct object *object)
{
	for (struct counter *counter = table->entries; counter != end_of(table); counter++)
		if (is_live(counter) && tally_involves(counter->tally, object))
			PUBLISH(counter->return_address, DROPPED);
}
