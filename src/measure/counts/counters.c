#include "src/measure/counts/counters.h"

#include "src/base/clock.h"
#include "src/base/lock.h"
#include "src/base/memory.h"
#include "src/base/sys.h"
#include "src/measure/counts/tally.h"
#include "src/objects/objects.h"
#include "src/store/process.h"
#include "src/store/store.h"
#include "src/store/thread.h"
#include "src/patch/redirect.h"
#include "src/setup/settings.h"

enum {
	FIRST_SIZE = 16,
	LARGE_SIZE = 16384,
	OVERRUN = 32,          /* entries past the last home, so that a search need not wrap around */
	SHORTCUT_CALLS = 32,   /* earn a site its shortcut */
	REDIRECT_CALLS = 8192, /* pay for redirecting it */
	FIRST_SHORTCUTS = 256,
	SHORTCUTS_MAX = 65536,
	SHORTCUT_LOAD = 8, /* one part in this many may be in use */
	EVICTION_CALLS = 16384,
	DROPPED = 1, /* a return address that no call has */
};

static void (*on_first_call)(void);
static struct counter no_counters[1];
static struct shortcut no_shortcuts[1];
static struct redirected none_redirected;
static bool redirects_stopped;

uintptr_t ignored_caller_bits;

__thread struct counter_table counter_table = { .shortcuts = no_shortcuts,
	                                        .entries = no_counters,
	                                        .redirected = &none_redirected };

/* A coroutine's first function may have 0 for a return address, which would match an empty shortcut.
 * One with DROPPED there finds a record with nobody's tag. */
static void guard_against_zero(struct shortcut *shortcuts)
{
	static struct sp_calls nobodys;

	shortcuts[0] = (struct shortcut){ DROPPED, &nobodys };
}

void counters_start(void (*handler)(void))
{
	on_first_call = handler;
	guard_against_zero(no_shortcuts);
}

void counters_enter_thread(struct thread *thread)
{
	static uint32_t table_count;

	ignored_caller_bits = settings.callers == SP_CALLERS_SAMPLED ? ANY_CALLER : 0;
	if (!thread->counters && (thread->counters = memory_per_process(sizeof *thread->counters)))
		thread->counters->number = ADD(table_count, 1) + 1;
	counters_use(thread->counters ? thread->counters : &(struct counter_table){ 0 });
}

void counters_use(const struct counter_table *table)
{
	/* A search reads the mask first, so that must never be larger than the table that it reads next. */
	counter_table.mask = counter_table.shortcut_mask = 0;
	SIGNAL_FENCE();
	counter_table.entries = table->entries ? table->entries : no_counters;
	counter_table.shortcuts = table->shortcuts ? table->shortcuts : no_shortcuts;
	counter_table.redirected = table->redirected ? table->redirected : &none_redirected;
	counter_table.number = table->number;
	SIGNAL_FENCE();
	counter_table.shortcut_mask = table->shortcut_mask;
	counter_table.mask = table->mask;
}

static uint32_t hash_of(uintptr_t return_address, uint32_t tag)
{
	return (uint32_t)return_address / ARCH_CODE_ALIGN * tag;
}

static struct shortcut *shortcut_at(const struct counter_table *table, uintptr_t return_address, uint32_t tag)
{
	return &table->shortcuts[(hash_of(return_address, tag) & table->shortcut_mask) / SHORTCUT_SIZE];
}

static struct shortcut *shortcut_for(const struct counter_table *table, const struct counter *counter)
{
	return shortcut_at(table, counter->return_address, counter->tag);
}

static size_t shortcut_count(const struct counter_table *table)
{
	return table->shortcuts ? table->shortcut_mask / SHORTCUT_SIZE + 1 : 0;
}

/* Under the lock, so that a library's shortcuts are not copied while another thread drops them. */
static void grow_shortcuts(struct counter_table *table)
{
	size_t count = larger(4 * shortcut_count(table), FIRST_SHORTCUTS);
	struct counter_table fresh = { .shortcuts = memory_per_process(count * SHORTCUT_SIZE),
		                       .shortcut_mask = (uint32_t)(count - 1) * SHORTCUT_SIZE };

	if (!fresh.shortcuts)
		return;
	memory_populate((uintptr_t)fresh.shortcuts, (uintptr_t)(fresh.shortcuts + count));
	guard_against_zero(fresh.shortcuts);
	for (const struct shortcut *old = table->shortcuts; old < table->shortcuts + shortcut_count(table);
	     old++)
		if (old->return_address > DROPPED)
			*shortcut_at(&fresh, old->return_address, old->record->tag) = *old;
	table->shortcuts = fresh.shortcuts;
	table->shortcut_mask = fresh.shortcut_mask;
	counters_use(table);
}

/* A stub that a signal has interrupted may have matched the old return address, and read the new record. Its
 * check of the tag catches that, so a site never takes the shortcut of another with the same tag. */
static bool may_take_over(const struct shortcut *shortcut, const struct counter *counter, uint64_t calls)
{
	struct tally *tally = counter->tally;

	if (shortcut->return_address <= DROPPED)
		return true;
	if (shortcut->record->tag == counter->tag || (tally->missed_calls += calls) < EVICTION_CALLS)
		return false;
	uint32_t occupant_calls = (uint32_t)shortcut->record->calls - tally->occupant_calls;

	tally->occupant_calls = (uint32_t)shortcut->record->calls;
	tally->missed_calls = 0;
	return occupant_calls < EVICTION_CALLS / 2;
}

static void give_shortcut(struct counter_table *table, const struct counter *counter, uint64_t calls)
{
	if (UNLIKELY(table->shortcuts_used >= shortcut_count(table) / SHORTCUT_LOAD) &&
	    shortcut_count(table) < SHORTCUTS_MAX && lock_try()) {
		grow_shortcuts(table);
		lock_release();
	}
	if (!table->shortcuts)
		return;
	struct shortcut *shortcut = shortcut_for(table, counter);

	if (!may_take_over(shortcut, counter, calls))
		return;
	table->shortcuts_used += shortcut->return_address <= DROPPED;
	shortcut->return_address = DROPPED;
	SIGNAL_FENCE();
	shortcut->record = counter->record;
	SIGNAL_FENCE();
	shortcut->return_address = larger(counter->return_address, DROPPED);
}

static void use_redirect(struct redirected *redirected, const struct counter *counter,
                         uintptr_t return_address)
{
	struct tally *tally = counter->tally;
	struct redirect_owner owner = {
		.number = counter_table.number,
		.calls = &counter->record->calls,
		.countdown = tally->own_countdown ?: &redirected->countdowns[redirected->countdowns_used]
	};
	unsigned number = redirect_call(return_address, counter->tag, &owner, !threads_are_several());

	if (number)
		redirected->records[number] = counter->record;
	if (number && owner.served && !tally->own_countdown) {
		tally->own_countdown = owner.countdown;
		redirected->countdowns_used++;
	}
}

/* With one counter for all callers, each time may show another hot site. */
static void redirect(struct counter_table *table, const struct counter *counter, uintptr_t return_address)
{
	uint64_t start = clock_ticks();

	counter->tally->redirect_tried = !ignored_caller_bits;
	if (!lock_try())
		return;
	if (!table->redirected && (table->redirected = memory_per_process(sizeof *table->redirected)))
		counters_use(table);
	if (table->redirected)
		use_redirect(table->redirected, counter, return_address);
	thread_charge_since(this_thread, start);
	lock_release();
}

void counters_promote(const struct counter *counter, uint64_t calls, uintptr_t return_address)
{
	struct counter_table *table = this_thread->counters;

	if (counter->record->calls > SHORTCUT_CALLS)
		give_shortcut(table, counter, calls);
	if (counter->record->calls > REDIRECT_CALLS && !counter->tally->redirect_tried)
		redirect(table, counter, return_address);
}

/* The record's own countdown is left to other routes, which only a counter for all callers has. */
void counters_set_countdown(const struct tally *tally, int32_t countdown)
{
	int64_t *own = LOAD(tally->own_countdown);

	tally->record->countdown = !own ? countdown : ignored_caller_bits ? countdown / 4 : 0;
	if (!own)
		return;
	__atomic_store_n(own, countdown, __ATOMIC_SEQ_CST);
	if (__atomic_load_n(&redirects_stopped, __ATOMIC_SEQ_CST))
		*own = 0;
}

/* Its thread counts down without a bus lock, and so may undo a store. A system call outlasts that
 * instruction. */
static void run_out(int64_t *countdown)
{
	while (__atomic_exchange_n(countdown, 0, __ATOMIC_SEQ_CST) > 0)
		SYS(getpid);
}

static void stop_redirects_of(struct redirected *redirected)
{
	for (size_t i = 0; i < REDIRECTS_MAX; i++)
		if (redirected->records[i])
			PUBLISH(redirected->records[i], NULL);
	for (size_t i = 0; i < redirected->countdowns_used; i++)
		run_out(&redirected->countdowns[i]);
}

void counters_stop_redirects(void)
{
	redirects_stop();
	if (__atomic_exchange_n(&redirects_stopped, true, __ATOMIC_SEQ_CST))
		return;
	for (const struct thread *thread = threads_first(); thread; thread = thread->next)
		if (thread->counters && thread->counters->redirected)
			stop_redirects_of(thread->counters->redirected);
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
	return table->entries + (hash_of(return_address, tag) * 2 & table->mask) / COUNTER_SIZE;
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

const struct tally *counters_tally_of(const struct thread *thread, const struct function *callee,
                                      uintptr_t return_address)
{
	const struct counter *counter =
	        callee->tag && thread->counters
	                ? counters_find(thread->counters, return_address | ignored_caller_bits, callee->tag)
	                : NULL;

	return counter ? counter->tally : NULL;
}

static bool is_live(const struct counter *counter)
{
	return counter->tag && counter->return_address != DROPPED;
}

const struct counter *counters_next(const struct counter_table *table, const struct counter *counter)
{
	for (counter = counter ? counter + 1 : table->entries; counter != end_of(table); counter++)
		if (is_live(counter))
			return counter;
	return NULL;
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
	/* A task that shares this thread's variables may be searching. */
	counter->record = fresh->record;
	counter->tally = fresh->tally;
	PUBLISH(counter->tag, fresh->tag);
	PUBLISH(counter->return_address, fresh->return_address);
	return counter;
}

static bool copy_into(struct counter_table *to, const struct counter_table *from)
{
	for (const struct counter *counter = NULL; (counter = counters_next(from, counter));)
		if (!insert(to, counter))
			return false;
	return true;
}

static bool grow(struct counter_table *table)
{
	for (size_t size = larger(homes(table) * (homes(table) < LARGE_SIZE ? 4 : 2), FIRST_SIZE);
	     size <= UINT32_MAX / COUNTER_SIZE; size *= 2) {
		struct counter_table fresh = *table;

		fresh.mask = (uint32_t)(size - 1) * COUNTER_SIZE;
		fresh.used = 0;
		if (!(fresh.entries = memory_per_process((size + OVERRUN) * COUNTER_SIZE)))
			return false;
		memory_populate((uintptr_t)fresh.entries, (uintptr_t)(fresh.entries + size));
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
	struct counter_table *table = thread->counters;
	const struct probe *probe = probe_of_stub(place.stubs, stub);
	struct counter *counter = counters_find(table, return_address, probe->tag);

	if (counter)
		return counter;
	struct tally *tally = tally_for_call(thread, place.stubs, probe, return_address);

	if (!tally)
		return NULL;
	struct counter fresh = { return_address, probe->tag, tally->record, tally };

	tally->record->tag = tally->site->callee->tag = probe->tag;
	if (2 * (size_t)table->used >= homes(table) && !grow(table) && !table->entries)
		return NULL;
	while (!(counter = insert(table, &fresh)) && grow(table))
		continue;
	return counter;
}

struct counter *counters_add(uintptr_t stub, uintptr_t return_address)
{
	uint64_t start = clock_ticks();

	if (!lock_try()) {
		store_lose(SP_LOST_CALL_SITES);
		return NULL;
	}
	struct thread *thread = thread_attach();
	struct counter *counter = NULL;

	if (thread && thread->counters && thread_record(thread)) {
		counter = add(thread, objects_place_at(stub), stub, return_address);
		on_first_call();
		thread_charge_since(thread, start);
	}
	lock_release();
	if (!counter)
		store_lose(SP_LOST_CALL_SITES);
	return counter;
}

/* No search has to pass a dropped entry that an empty one follows. */
static void free_dropped(struct counter_table *table)
{
	for (size_t i = table->entries ? homes(table) + OVERRUN - 1 : 0; i-- > 0;) {
		struct counter *counter = &table->entries[i];

		if (counter->tag && !is_live(counter) && !counter[1].tag) {
			PUBLISH(counter->tag, 0);
			table->used--;
		}
	}
}

void counters_forget(struct thread *thread, const struct object *object)
{
	struct counter_table *table = thread->counters;

	if (!table)
		return;
	for (struct counter *counter = table->entries; counter != end_of(table); counter++) {
		if (!is_live(counter) || !tally_involves(counter->tally, object))
			continue;
		if (LOAD(table->shortcuts) && shortcut_for(table, counter)->record == counter->record)
			PUBLISH(shortcut_for(table, counter)->return_address, DROPPED);
		PUBLISH(counter->return_address, DROPPED);
		counter->tally->redirect_tried = false;
		PUBLISH(counter->tally->own_countdown, NULL);
		tally_keep(thread, counter->tally);
	}
	free_dropped(table);
}
