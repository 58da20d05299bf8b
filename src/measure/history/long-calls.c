#include "src/measure/history/long-calls.h"

#include "src/base/clock.h"
#include "src/base/memory.h"
#include "src/base/trie.h"
#include "src/measure/history/events.h"
#include "src/measure/history/table.h"

enum {
	NS_PER_MS = 1000000,
	LONG_CALL_BYTES = 600000,
	/* One of a function's longest calls counts each doubling of its length this many times. So a call of
	 * 10 ms outlasts a flood of other functions' calls of a minute. */
	RANKED_WEIGHT = 3,
};

struct followed_call {
	struct counted_call call;
	uint64_t number; /* the count at its site */
	struct stretch time;
	uint64_t unseen; /* ticks */
	int tid;
	unsigned flags; /* enum sp_long_call_flag */
	unsigned level; /* in the table, or 0 */
	struct table_slot slot;
};

/* The untimed calls in a thread's latest stack. */
struct followed_calls {
	uint32_t count;
	bool busy;
	struct followed_call at[FOLLOWED_CALLS_MAX]; /* outermost first */
};

/* A function's longest calls so far. Threads that race here may keep a call more or less. */
struct ranking {
	struct trie node;
	uint64_t ticks[SP_LONG_CALL_RANKED];
};

uint64_t long_call_ticks;
static uint64_t ms_ticks;

static struct table_shape shape = { SP_LONG_CALLS, sizeof(struct sp_long_call), LONG_CALL_BYTES, 0 };
static struct {
	struct table table;
	struct trie *rankings;
} * process;

bool long_calls_start(void)
{
	long_call_ticks = clock_ticks_from_ns(SP_LONG_CALL_NS);
	ms_ticks = larger(clock_ticks_from_ns(NS_PER_MS), 1);
	shape.first_level = highest_bit(long_call_ticks);
	process = memory_per_process(sizeof *process);
	return process;
}

/* The shortest of CALLEE's longest calls. NULL if memory is short. */
static uint64_t *last_ranked(sp_ref callee)
{
	struct ranking *ranking = trie_find(&process->rankings, callee, 0);

	if (!ranking && (ranking = memory_per_process(sizeof *ranking)))
		ranking = trie_add(&process->rankings, &ranking->node, callee, 0);
	if (!ranking)
		return NULL;
	uint64_t *last = ranking->ticks;

	for (size_t i = 1; i < SP_LONG_CALL_RANKED; i++)
		if (LOAD(ranking->ticks[i]) < LOAD(*last))
			last = &ranking->ticks[i];
	return last;
}

static unsigned level_of(sp_ref callee, uint64_t ticks, bool ended)
{
	uint64_t *last = last_ranked(callee);
	unsigned level = highest_bit(ticks);

	if (!last || ticks <= LOAD(*last))
		return level;
	if (ended)
		PUBLISH(*last, ticks);
	return (unsigned)smaller(shape.first_level + RANKED_WEIGHT * (level + 1 - shape.first_level),
	                         SP_LEVEL_MASK);
}

static void fill(struct table_slot slot, unsigned level, int tid, const struct counted_call *call,
                 const struct stretch *time, unsigned flags, uint64_t unseen)
{
	struct sp_long_call *entry = slot.entry;

	entry->ticks = time->end - time->start;
	entry->blocked_ticks = time->blocked_after - time->blocked_before;
	entry->calls = call->ref;
	entry->caller = call->caller;
	entry->tid = (uint32_t)tid;
	entry->flags = (uint16_t)flags;
	entry->unseen_ms = (uint16_t)smaller((unseen + ms_ticks / 2) / ms_ticks, UINT16_MAX);
	table_release(slot, time->start, level);
}

void long_calls_add_timed(const struct thread *thread, const struct counted_call *call,
                          const struct stretch *time)
{
	unsigned level = level_of(call->callee, time->end - time->start, true);
	struct table_slot slot;

	if (table_claim(&process->table, &shape, level, &slot))
		fill(slot, level, thread->tid, call, time, 0, 0);
}

/* The file has the call from its second sighting on, since the process may be killed before the next. */
static void store_followed(struct followed_call *followed)
{
	int64_t ticks = (int64_t)(followed->time.end - followed->time.start);

	if (ticks < 1LL << event_level)
		return;
	unsigned level = level_of(followed->call.callee, (uint64_t)ticks, !(followed->flags & SP_CALL_OPEN));

	if (followed->level && table_reclaim(followed->slot, followed->level))
		level = (unsigned)larger(level, followed->level);
	else if (!table_claim(&process->table, &shape, level, &followed->slot))
		return;
	followed->level = level;
	fill(followed->slot, level, followed->tid, &followed->call, &followed->time, followed->flags,
	     followed->unseen);
}

/* END follows the outermost of COUNT calls. Recursion counts a site up while an outer call from it goes on.
 * But around a call that is still the same, all are. */
static size_t count_unchanged(const struct followed_calls *followed, const struct counted_call *end,
                              size_t count)
{
	size_t unchanged = 0;

	for (size_t i = 0;
	     i < smaller(count, followed->count) && followed->at[i].call.ref == end[-1 - (ptrdiff_t)i].ref;
	     i++)
		if (followed->at[i].number == end[-1 - (ptrdiff_t)i].record->calls)
			unchanged = i + 1;
	return unchanged;
}

static void follow(struct followed_calls *followed, int tid, const struct counted_call *end, size_t count,
                   const struct stretch *time, uint64_t gap)
{
	size_t unchanged = count_unchanged(followed, end, count);
	bool is_sample = time->start == time->end;

	for (size_t i = unchanged; i < followed->count; i++) {
		followed->at[i].flags &= ~SP_CALL_OPEN;
		followed->at[i].unseen += gap;
		store_followed(&followed->at[i]);
	}
	for (size_t i = 0; i < count; i++) {
		struct followed_call *call = &followed->at[i];

		if (i >= unchanged)
			*call = (struct followed_call){
				.call = end[-1 - (ptrdiff_t)i],
				.time = *time,
				.unseen = gap,
				.tid = tid,
				.flags = SP_CALL_SIGHTED | SP_CALL_OPEN |
				         (is_sample ? SP_CALL_BEGINS_WITH_SAMPLE : 0),
			};
		/* A sample that fell due in a system call comes first, before the call is seen to end. */
		if (time->start < call->time.start) {
			call->unseen = excess(call->unseen, call->time.start - time->start);
			call->time.start = time->start;
			call->flags &= ~SP_CALL_BEGINS_WITH_SAMPLE;
		}
		call->number = call->call.record->calls;
		call->time.end = time->end;
		call->time.blocked_after = time->blocked_after;
		call->flags = (call->flags & ~SP_CALL_ENDS_WITH_SAMPLE) |
		              (is_sample ? SP_CALL_ENDS_WITH_SAMPLE : 0);
		store_followed(call);
	}
	followed->count = (uint32_t)count;
}

void long_calls_see(struct thread *thread, const struct counted_call *calls, size_t count,
                    const struct stretch *time)
{
	uint64_t gap = thread->seen ? excess(time->start, thread->seen) : 0;

	thread->seen = time->end;
	if (count && !thread->followed)
		thread->followed = memory_per_process(sizeof *thread->followed);
	struct followed_calls *followed = thread->followed;

	if (!followed || followed->busy)
		return;
	followed->busy = true;
	SIGNAL_FENCE();
	follow(followed, thread->tid, calls + count, smaller(count, FOLLOWED_CALLS_MAX), time, gap);
	SIGNAL_FENCE();
	followed->busy = false;
}
