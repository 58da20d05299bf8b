#include "src/ancestry.h"

#include "src/base/clock.h"
#include "src/base/memory.h"
#include "src/objects.h"
#include "src/thread.h"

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

static struct ancestry walk(struct thread *thread, const struct tally *tally, struct unwinder *unwinder)
{
	const struct frame *top = thread->top;
	struct activity *timed = top == thread->frames ? NULL : top->tally->callee;
	struct activity *via = tally->site->via ? activity_find(thread, tally->site->via) : NULL;
	struct ancestry found = { via && via->thinned ? via : NULL, via == tally->callee };

	for (int i = 0; i < STEPS_MAX && !found.recursive; i++) {
		enum unwind_result result = unwind_step(unwinder);
		struct activity *activity =
		        unwinder->function ? activity_find(thread, unwinder->function) : NULL;

		if (activity && activity->thinned) {
			found.owner = found.owner ? found.owner : activity;
			found.recursive = activity == tally->callee;
		}
		if (result != UNWIND_MORE || unwinder->registers.value[ARCH_DWARF_SP] >= top->sp)
			break;
	}
	found.owner = found.owner ? found.owner : timed;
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
	thread->overhead = overhead + (clock_ticks() - start);
}

struct ancestry ancestry_of(struct thread *thread, const struct tally *tally, uintptr_t return_address,
                            uintptr_t sp, uintptr_t fp)
{
	const struct frame *top = thread->top;

	/* The caller is the timed function itself, which is never in progress untimed. */
	if (top != thread->frames && top->tally->site->callee == tally->site->caller &&
	    !top->tally->callee->thinned && !tally->site->via)
		return (struct ancestry){ top->tally->callee, false };
	if (UNLIKELY(!thread->ancestry) && !(thread->ancestry = memory_per_process(sizeof *thread->ancestry)))
		return (struct ancestry){ top == thread->frames ? NULL : top->tally->callee, false };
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
