#include "src/measure/counts/tally.h"

#include "src/base/memory.h"
#include "src/store/store.h"
#include "src/measure/thread.h"
#include "src/measure/times/calibrate.h"

struct activity *activity_find(struct thread *thread, struct function *function)
{
	return trie_find(&function->activities, (uintptr_t)thread, 0);
}

static struct activity *activity_for(struct thread *thread, struct function *function)
{
	struct activity *activity = activity_find(thread, function);
	sp_ref ref;

	if (activity || !(activity = memory_per_process(sizeof *activity)))
		return activity;
	if (!(activity->record = store_add(sizeof *activity->record, SP_LOST_RECORDS, &ref)))
		return NULL;
	activity->record->thread = thread->ref;
	activity->record->function = function->ref;
	activity->record->shortest = UINT64_MAX;
	store_finish(activity->record, SP_DURATIONS, 0);
	return trie_add(&function->activities, &activity->node, (uintptr_t)thread, 0);
}

static struct tally *new_tally(struct thread *thread, struct site *site)
{
	struct tally *tally = memory_per_process(sizeof *tally);
	bool timed = site->route == SITE_OWN_THUNK || site->route == SITE_UNDER_THUNK;
	sp_ref ref;

	if (!tally || (timed && !(tally->callee = activity_for(thread, site->callee))) ||
	    !(tally->record = store_add(sizeof *tally->record, SP_LOST_CALL_SITES, &ref)))
		return NULL;
	tally->site = site;
	tally->pace.period = 1;
	tally->record->thread = thread->ref;
	tally->record->site = site->ref;
	store_finish(tally->record, SP_TALLY, 0);
	trie_add(&site->tallies, &tally->node, (uintptr_t)thread, 0);
	return tally;
}

struct tally *tally_for_call(struct thread *thread, const struct probe_set *set, const struct probe *probe,
                             uintptr_t return_address)
{
	calibrate_once();
	struct site *site = site_for_call(set, probe, return_address);
	char *node = site ? trie_find(&site->tallies, (uintptr_t)thread, 0) : NULL;
	struct tally *tally = node ? (struct tally *)(node - offsetof(struct tally, node)) : NULL;

	if (site && !tally)
		tally = new_tally(thread, site);
	/* A library that is loaded again may lie elsewhere. */
	if (tally)
		tally->thunk = site->thunk;
	return tally;
}

bool tally_involves(const struct tally *tally, const struct object *object)
{
	const struct site *site = tally->site;

	return site->caller->object == object || site->callee->object == object ||
	       (site->via && site->via->object == object);
}

void tally_add_spread(struct sp_tally *record, uint64_t weight, uint64_t deviation)
{
	unsigned __int128 spread = (unsigned __int128)record->spread[1] << 64 | record->spread[0];

	spread += (unsigned __int128)(deviation * weight) * (deviation * (weight - 1));
	record->spread[1] = (uint64_t)(spread >> 64);
	record->spread[0] = (uint64_t)spread;
}

void tally_add_time(struct tally *tally, struct activity *owner, uint64_t time)
{
	tally->record->total += (int64_t)time;
	if (owner)
		owner->record->children += (int64_t)time;
}
