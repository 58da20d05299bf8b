#include "src/measure/counts/tally.h"

#include "src/base/memory.h"
#include "src/objects/objects.h"
#include "src/store/store.h"

/* Most tallies are found by their counter alone. */
struct kept_tally {
	struct trie node;
	struct tally *tally;
};

void tally_keep(struct thread *thread, struct tally *tally)
{
	struct kept_tally *kept = trie_find(&thread->kept_tallies, (uintptr_t)tally->site, 0)
	                                  ? NULL
	                                  : memory_per_process(sizeof *kept);

	if (!kept)
		return;
	kept->tally = tally;
	trie_add(&thread->kept_tallies, &kept->node, (uintptr_t)tally->site, 0);
}

static struct tally *new_tally(struct thread *thread, struct site *site)
{
	struct tally *tally = memory_per_process(sizeof *tally);

	if (!tally || !(tally->record = store_add(sizeof *tally->record, SP_LOST_CALL_SITES, &tally->ref)))
		return NULL;
	tally->site = site;
	tally->record->thread = thread->ref;
	tally->record->site = site->ref;
	store_finish(tally->record, SP_CALLS, 0);
	/* All of its return addresses are one site. */
	if (site->caller->object == &anonymous_object)
		tally_keep(thread, tally);
	return tally;
}

struct tally *tally_for_call(struct thread *thread, const struct probe_set *set, const struct probe *probe,
                             uintptr_t return_address)
{
	struct site *site = site_for_call(set, probe, return_address);
	const struct kept_tally *kept = site ? trie_find(&thread->kept_tallies, (uintptr_t)site, 0) : NULL;

	if (kept)
		return kept->tally;
	return site ? new_tally(thread, site) : NULL;
}

bool tally_involves(const struct tally *tally, const struct object *object)
{
	const struct site *site = tally->site;

	return site->caller->object == object || site->callee->object == object ||
	       (site->via && site->via->object == object);
}
