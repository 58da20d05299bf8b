#include "src/measure/waits/stack-cache.h"

#include "src/base/memory.h"
#include "src/base/string.h"
#include "src/measure/stacks/python-stack.h"
#include "src/objects/objects.h"

enum {
	FIRST_ROOM = 1 << 10, /* enough for an idle thread */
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
static bool make_room(struct stack_cache *cache, size_t needed, bool interrupted)
{
	if (cache->size - cache->used >= needed)
		return true;
	if (cache->size < LARGEST_ROOM) {
		size_t size = cache->size || needed > FIRST_ROOM ? LARGEST_ROOM : FIRST_ROOM;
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

static bool walk(struct stack *stack, struct thread *thread, const struct syscall_frame *frame,
                 enum stack_reach reach, struct stack_words *words)
{
	objects_hold();
	unwind_from_call(&stack->unwinder, &thread->stack, frame->pc, frame->sp, frame->fp);
	unwind_set_link(&stack->unwinder, frame->link);
	stack->unwinder.words = words;
	bool walked = stack_walk(stack, reach);

	objects_release();
	if (interpreter)
		python_stack_name_wait(stack, frame->arguments[0]);
	if (stack->has_python)
		python_stack_note_position(stack, words);
	return walked;
}

static struct known_stack *add(struct stack_cache *cache, struct thread *thread, struct stack *stack,
                               const struct syscall_frame *frame, enum stack_reach reach, bool interrupted)
{
	struct stack_words words = { .at = stack->words, .capacity = STACK_WORDS_MAX };
	uint32_t epoch = LOAD(objects_epoch);
	struct context *context =
	        walk(stack, thread, frame, reach, &words) ? stack_context(thread, stack) : NULL;
	bool checkable = can_be_checked(thread, &words, frame->sp);
	size_t word_count = checkable ? words.count : 0,
	       call_count = smaller(stack->untimed_count, FOLLOWED_CALLS_MAX);
	size_t words_size = word_count * sizeof *words.at, calls_size = call_count * sizeof *stack->untimed;
	size_t size = sizeof(struct known_stack) + words_size + calls_size;

	if (!context || !make_room(cache, size, interrupted))
		return NULL;
	struct known_stack *known = (struct known_stack *)(cache->room + cache->used);

	*known = (struct known_stack){ .pc = frame->pc,
		                       .sp = frame->sp,
		                       .fp = frame->fp,
		                       .link = frame->link,
		                       .epoch = epoch,
		                       .word_count = (uint16_t)word_count,
		                       .untimed_count = (uint16_t)call_count,
		                       .fp_matters = checkable && words.first_fp_matters,
		                       .whole = reach == STACK_WHOLE,
		                       .has_python = stack->has_python,
		                       .python_hash = stack->python_hash,
		                       .context = context,
		                       .owner = stack_owner(stack) };
	memcpy(known->words, words.at, words_size);
	memcpy(known_untimed_calls(known), stack->untimed + stack->untimed_count - call_count, calls_size);
	cache->used += size;
	if (checkable) {
		known->next = cache->buckets[bucket_of(frame)];
		cache->buckets[bucket_of(frame)] = known;
	}
	return known;
}

struct known_stack *stack_cache_add(struct stack_cache *cache, struct thread *thread,
                                    const struct syscall_frame *frame, enum stack_reach reach,
                                    bool interrupted)
{
	struct stack *stack = stack_borrow(thread);
	struct known_stack *known = stack ? add(cache, thread, stack, frame, reach, interrupted) : NULL;

	stack_return(stack);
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
