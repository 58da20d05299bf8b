#include "src/measure/times/timed-tally.h"

#include "src/base/lock.h"
#include "src/base/memory.h"
#include "src/store/store.h"

static uint64_t long_ticks;

struct activity *activity_of(struct thread *thread, const struct tally *tally)
{
	return tally->timed ? tally->timed->callee
	                    : trie_find(&tally->site->callee->activities, (uintptr_t)thread, 0);
}

static struct activity *new_activity(struct thread *thread, struct function *function)
{
	struct activity *activity = memory_per_process(sizeof *activity);
	sp_ref ref;

	if (!activity || !(activity->record = store_add(sizeof *activity->record, SP_LOST_RECORDS, &ref)))
		return NULL;
	activity->record->thread = thread->ref;
	activity->record->function = function->ref;
	activity->record->shortest = UINT64_MAX;
	store_finish(activity->record, SP_DURATIONS, 0);
	return trie_add(&function->activities, &activity->node, (uintptr_t)thread, 0);
}

static struct timed_tally *new_timed_tally(struct thread *thread, const struct tally *tally)
{
	struct activity *callee = activity_of(thread, tally);
	struct timed_tally *timed = memory_per_process(sizeof *timed);
	sp_ref ref;

	if (!timed || !(timed->callee = callee ? callee : new_activity(thread, tally->site->callee)) ||
	    !(timed->record = store_add(sizeof *timed->record, SP_LOST_RECORDS, &ref)))
		return NULL;
	timed->record->calls = tally->ref;
	store_finish(timed->record, SP_TIMED_CALLS, 0);
	return timed;
}

bool timed_tally_prepare(struct thread *thread, struct tally *tally)
{
	if (!lock_try())
		return false;
	long_ticks = clock_ticks_from_ns(SP_LONG_CALL_NS);
	site_decide(tally->site);
	if (tally->site->route != SITE_UNTIMED && !tally->timed)
		tally->timed = new_timed_tally(thread, tally);
	lock_release();
	return tally->timed;
}

static void add_duration(struct activity *callee, uint64_t ticks, uint64_t weight)
{
	struct sp_durations *record = callee->record;

	callee->timed++;
	callee->ticks += ticks;
	record->buckets[smaller(60 - (unsigned)__builtin_clzll(ticks | 8), SP_DURATION_BUCKETS - 1)] +=
	        weight;
	if (UNLIKELY(ticks < record->shortest))
		record->shortest = ticks;
	if (UNLIKELY(ticks > record->longest))
		record->longest = ticks;
}

void timed_tally_add(const struct timed_tally *timed, const struct timed_call *call)
{
	struct sp_timed_calls *record = timed->record;
	uint64_t ticks = call->ticks > 0 ? (uint64_t)call->ticks : 0;
	uint32_t weight = ticks > long_ticks ? 0 : call->weight;

	record->timed++;
	if (call->recursive) {
		record->recursive += call->ticks;
	} else {
		record->total += call->ticks;
		record->removed += call->removed;
	}
	if (weight) {
		record->picked++;
		record->picked_weight += weight;
		record->picked_total += call->ticks * weight;
		record->picked_squares += ticks * ticks;
	}
	if (call->parent)
		call->parent->record->children += call->ticks;
	add_duration(timed->callee, ticks, 1 + (uint64_t)weight);
}
