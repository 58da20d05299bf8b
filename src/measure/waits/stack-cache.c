#include "src/measure/waits/stack-cache.h"

#include "src/base/memory.h"
#include "src/base/string.h"
#include "src/measure/stacks/python-stack.h"
#include "src/objects/objects.h"

enum {
	WORDS_MAX = 1024,
	ENTRY_MAX = sizeof(struct known_stack) + WORDS_MAX * sizeof(struct stack_word) +
	            FOLLOWED_CALLS_MAX * sizeof(struct counted_call),
	FIRST_ROOM = 2 * ENTRY_MAX,
	LARGEST_ROOM = 512 << 10,
	SEARCH_MAX = 32,
};

static size_t bucket_of(const struct syscall_frame *frame)
{
	return (frame->pc ^ frame->sp << 16) * 0x9e3779b97f4a7c15ULL >> 32 & (STACK_CACHE_BUCKETS - 1);
}

/* In the unwinder's order, so that each word is known to lie in a live frame before it is read. */
static bool words_agree(const struct known_stack *known)
{
	for (const struct stack_word *word = known->words; word < known->words + known->word_count; word++)
		if (*word->at != word->value)
			return false;
	return true;
}

struct known_stack *stack_cache_find(const struct stack_cache *cache, const struct syscall_frame *frame,
                                     enum stack_reach reach)
{
	struct known_stack *known = cache->buckets[bucket_of(frame)];

	for (int i = 0; known && i < SEARCH_MAX; known = known->next, i++)
		if (known->sp == frame->sp && known->pc == frame->pc && known->link == frame->link &&
		    (known->fp == frame->fp || !known->fp_matters) &&
		    (known->whole || reach == STACK_TO_OWNER) && known->epoch == LOAD(objects_epoch) &&
		    words_agree(known))
			return known;
	return NULL;
}

/* The room grows to its limit, and then starts afresh. */
static bool make_room(struct stack_cache *cache, bool interrupted)
{
	if (cache->size - cache->used >= ENTRY_MAX)
		return true;
	if (cache->size < LARGEST_ROOM) {
		size_t size = cache->size ? LARGEST_ROOM : FIRST_ROOM;
		uint8_t *room = memory_per_process(size);

		if (!room)
			return false;
		cache->room = room;
		cache->size = size;
	} else if (interrupted) {
		return false;
	} else {
		memset(cache->buckets, 0, sizeof cache->buckets);
	}
	cache->used = 0;
	return true;
}

/* Where a frame's size is not known from the words alone, another stack may have them all and yet be shorter.
 * Reading them is then safe only on the thread's own stack. */
static bool can_be_checked(const struct thread *thread, const struct stack_words *words, uintptr_t sp)
{
	struct address_range own = { thread->stack.low, thread->stack.high };

	if (words->count > words->capacity || words->guessed)
		return false;
	for (size_t i = 0; words->irregular && i < words->count; i++)
		if (!range_holds(own, sp) ||
		    !range_holds((struct address_range){ sp, own.end }, (uintptr_t)words->at[i].at))
			return false;
	return true;
}

struct known_stack *stack_cache_add(struct stack_cache *cache, struct thread *thread,
                                    const struct syscall_frame *frame, enum stack_reach reach,
                                    bool interrupted)
{
	struct stack *stack = stack_of(thread);

	if (!stack || !make_room(cache, interrupted))
		return NULL;
	struct known_stack *known = (struct known_stack *)(cache->room + cache->used);
	struct stack_words words = { .at = known->words, .capacity = WORDS_MAX };

	*known = (struct known_stack){ .pc = frame->pc,
		                       .sp = frame->sp,
		                       .fp = frame->fp,
		                       .link = frame->link,
		                       .epoch = LOAD(objects_epoch),
		                       .whole = reach == STACK_WHOLE };
	objects_hold();
	unwind_from_call(&stack->unwinder, &thread->stack, frame->pc, frame->sp, frame->fp);
	unwind_set_link(&stack->unwinder, frame->link);
	stack->unwinder.words = &words;
	bool walked = stack_walk(stack, reach);

	objects_release();
	if (interpreter)
		python_stack_name_wait(stack, frame->arguments[0]);
	if ((known->has_python = stack->has_python))
		python_stack_note_position(stack, &words);
	known->python_hash = stack->python_hash;
	if (!walked || !(known->context = stack_context(thread, stack)))
		return NULL;
	known->owner = stack_owner(stack);
	if (can_be_checked(thread, &words, frame->sp)) {
		known->word_count = (uint16_t)words.count;
		known->fp_matters = words.first_fp_matters;
		known->next = cache->buckets[bucket_of(frame)];
		cache->buckets[bucket_of(frame)] = known;
	}
	known->untimed_count = (uint16_t)smaller(stack->untimed_count, FOLLOWED_CALLS_MAX);
	size_t calls_size = known->untimed_count * sizeof *stack->untimed;

	memcpy(known_untimed_calls(known), stack->untimed + stack->untimed_count - known->untimed_count,
	       calls_size);
	cache->used += sizeof *known + known->word_count * sizeof *known->words + calls_size;
	return known;
}

bool stack_cache_is_current(const struct known_stack *known, struct thread *thread, uintptr_t sp)
{
	return known->whole && python_stack_hash(stack_of(thread), sp) == known->python_hash;
}

void stack_cache_drop(struct stack_cache *cache, const struct syscall_frame *frame,
                      const struct known_stack *known)
{
	for (struct known_stack **link = &cache->buckets[bucket_of(frame)]; *link; link = &(*link)->next) {
		if (*link == known) {
			*link = known->next;
			return;
		}
	}
}
