#include "src/measure/times/ancestry.h"

#include "src/base/clock.h"
#include "src/base/memory.h"
#include "src/objects/objects.h"
#include "src/measure/thread.h"
#include "src/patch/thunks.h"

enum {
	ANSWER_BITS = 12,
	STEPS_MAX = 32,
};

/* The same site at the same distance from the same timed call is taken to have come the same way. */
struct answer {
	uint64_t question;
	uintptr_t owner_and_recursive;
};

struct ancestry_cache {
	struct unwinder unwinder;
	struct answer answers[1 << ANSWER_BITS];
};

/* A thinned site that always calls one function, which may leave by a tail call. */
struct leaver {
	struct trie node;
	uint32_t tag;
};

void ancestry_note_thinned(struct thread *thread, struct tally *tally)
{
	const struct thunk *thunk = thunk_at(tally->thunk);
	struct leaver *leaver = thunk && tally->site->direct && tally->site->callee->makes_tail_calls
	                                ? memory_per_process(sizeof *leaver)
	                                : NULL;

	if (!leaver)
		return;
	leaver->tag = tally->record->tag;

	trie_add(&thread->leavers, &leaver->node, thunk->return_address, 0);
}

struct tally *ancestry_untimed_call(struct thread *thread, const struct unwinder *unwinder)
{
	uintptr_t return_address = unwinder->registers.pc;

	if (unwinder->thunk || unwinder->function->object == recorder_object)
		return NULL;
	const struct counter *counter =
	        unwinder->function->tag
	                ? counters_find(&thread->counters, return_address, unwinder->function->tag)
	                : NULL;
	const struct leaver *leaver = counter ? NULL : trie_find(&thread->leavers, return_address, 0);

	if (leaver)
		counter = counters_find(&thread->counters, return_address, leaver->tag);
	return counter && counter->tally->pace.thinned ? counter->tally : NULL;
}

static void note_ancestor(struct ancestry *found, struct activity *ancestor, const struct tally *tally)
{
	if (!ancestor || !ancestor->thinned)
		return;
	found->owner = found->owner ? found->owner : ancestor;
	found->recursive |= ancestor == tally->callee;
}

/* A function that is never in progress untimed can have no unseen outer call. */
static bool is_complete(const struct ancestry *found, const struct tally *tally)
{
	return found->recursive || (found->owner && !tally->callee->thinned);
}

static struct ancestry walk(struct thread *thread, const struct tally *tally, struct unwinder *unwinder)
{
	const struct frame *top = thread->top;
	struct ancestry found = { 0 };

	if (tally->site->via)
		note_ancestor(&found, activity_find(thread, tally->site->via), tally);
	for (int i = 0; i < STEPS_MAX && !is_complete(&found, tally) && unwind_step(unwinder) == UNWIND_MORE;
	     i++) {
		const struct tally *untimed = ancestry_untimed_call(thread, unwinder);

		if (untimed)
			note_ancestor(&found, untimed->callee, tally);
		if (unwinder->registers.value[ARCH_DWARF_SP] >= top->sp) {
			/* Under a timed call's thunk, a function that it reached by a tail call may be
			 * untimed. */
			if (unwinder->thunk && top != thread->frames &&
			    unwinder->function != top->tally->site->callee)
				note_ancestor(&found, activity_find(thread, unwinder->function), tally);
			break;
		}
	}
	if (!found.owner && top != thread->frames)
		found.owner = top->callee;
	return found;
}

__attribute__((noinline)) static void work_out(struct thread *thread, const struct tally *tally,
                                               struct answer *answer)
{
	uint64_t start = clock_ticks(), overhead = thread->overhead;

	objects_hold();
	struct ancestry found = walk(thread, tally, &thread->ancestry->unwinder);

	objects_release();
	answer->owner_and_recursive = (uintptr_t)found.owner | found.recursive;
	thread->overhead = overhead + own_time_since(start);
}

struct ancestry ancestry_guess(struct thread *thread, const struct tally *tally)
{
	const struct site *site = tally->site;
	struct activity *caller = activity_find(thread, site->via ? site->via : site->caller);

	if (caller && caller->thinned)
		return (struct ancestry){ caller, caller == tally->callee };
	return (struct ancestry){ thread->top->callee, false };
}

struct ancestry ancestry_of(struct thread *thread, const struct tally *tally, uintptr_t return_address,
                            uintptr_t sp, uintptr_t fp)
{
	const struct frame *top = thread->top;

	/* The caller is the timed function itself, which is never in progress untimed. */
	if (top != thread->frames && top->tally->site->callee == tally->site->caller &&
	    !top->callee->thinned && !tally->site->via)
		return (struct ancestry){ top->callee, false };
	if (UNLIKELY(!thread->ancestry) && !(thread->ancestry = memory_per_process(sizeof *thread->ancestry)))
		return (struct ancestry){ top->callee, false };
	uint64_t question = sp_checksum_step(sp_checksum_step((uintptr_t)tally << 16, (uintptr_t)top->tally),
	                                     top->sp - sp);
	struct answer *answer = &thread->ancestry->answers[question >> (64 - ANSWER_BITS)];

	if (UNLIKELY(answer->question != question)) {
		unwind_from_call(&thread->ancestry->unwinder, &thread->stack, return_address, sp, fp);
		work_out(thread, tally, answer);
		answer->question = question;
	}
	return (struct ancestry){ (struct activity *)(answer->owner_and_recursive & ~1UL),
		                  answer->owner_and_recursive & 1 };
}
