#include "src/measure/samples/samples.h"

#include "src/base/memory.h"
#include "src/measure/history/events.h"
#include "src/measure/stacks/stacks.h"
#include "src/objects/objects.h"
#include "src/store/process.h"
#include "src/store/store.h"

enum {
	FIRST_SHIFT = 23, /* 8 ms a bucket */
};

/* The low bits of a key's second word, which is otherwise a pointer. */
enum kind {
	HOTSPOT,
	RUNTIME_CALL,
	TIMELINE,
};

struct entry {
	struct trie node;
	void *record;
	sp_ref ref;
	uint8_t shift; /* of a timeline */
};

static struct entry *find(struct thread *thread, uint64_t first, const void *second, enum kind kind)
{
	return trie_find(&thread->samples, first, (uintptr_t)second | kind);
}

static struct entry *add(struct thread *thread, uint64_t first, const void *second, enum kind kind,
                         size_t size)
{
	struct entry *entry = memory_per_process(sizeof *entry);

	if (!entry || !(entry->record = store_add(size, SP_LOST_SAMPLES, &entry->ref)))
		return NULL;
	return trie_add(&thread->samples, &entry->node, first, (uintptr_t)second | kind);
}

/* Returns its reference, or 0. */
static sp_ref add_hotspot(struct thread *thread, const struct function *function, uint64_t address,
                          enum kind kind, uint64_t periods, unsigned samples)
{
	struct entry *entry = find(thread, address, function, kind);
	bool fresh = !entry;

	if (fresh && !(entry = add(thread, address, function, kind, sizeof(struct sp_hotspot))))
		return 0;
	struct sp_hotspot *record = entry->record;

	record->periods += periods;
	record->samples += samples;
	if (fresh) {
		record->thread = thread->ref;
		record->function = function->ref;
		record->address = address;
		store_finish(record, SP_HOTSPOT, kind == RUNTIME_CALL ? SP_HOTSPOT_RUNTIME_CALL : 0);
	}
	return entry->ref;
}

static void coarsen(struct entry *entry)
{
	struct sp_timeline *record = entry->record;
	const uint32_t *fine = record->periods[entry->shift & 1];
	uint32_t *coarse = record->periods[++entry->shift & 1];

	for (size_t i = 0; i < SP_TIMELINE_BUCKETS; i++)
		coarse[i] = i < SP_TIMELINE_BUCKETS / 2
		                    ? (uint32_t)smaller((uint64_t)fine[2 * i] + fine[2 * i + 1], UINT32_MAX)
		                    : 0;
	PUBLISH(record->shift, entry->shift);
}

static void add_to_timeline(struct thread *thread, struct object *object, uint64_t periods)
{
	struct entry *entry = find(thread, 0, object, TIMELINE);
	uint64_t age = process_age_ns();

	if (!entry) {
		sp_ref library = library_record(object);

		if (!(entry = add(thread, 0, object, TIMELINE, sizeof(struct sp_timeline))))
			return;
		struct sp_timeline *fresh = entry->record;

		fresh->thread = thread->ref;
		fresh->library = library;
		fresh->shift = entry->shift = FIRST_SHIFT;
		store_finish(fresh, SP_TIMELINE, 0);
	}
	while (age >> entry->shift >= SP_TIMELINE_BUCKETS)
		coarsen(entry);
	uint32_t *bucket =
	        &((struct sp_timeline *)entry->record)->periods[entry->shift & 1][age >> entry->shift];

	*bucket = (uint32_t)smaller(*bucket + periods, UINT32_MAX);
}

void samples_add_periods(struct thread *thread, const struct sample *sample, uint64_t periods,
                         unsigned samples)
{
	sp_ref hotspots[2] = { add_hotspot(thread, sample->function, sample->address, HOTSPOT, periods,
		                           samples) };

	if (sample->context)
		sample->context->record->periods += periods;
	if (sample->runtime_caller)
		hotspots[1] = add_hotspot(thread, sample->runtime_caller, sample->runtime_call, RUNTIME_CALL,
		                          periods, samples);
	add_to_timeline(thread, sample->function->object, periods);
	if (sample->context && may(MAY_READ_CLOCK))
		events_add_sample(thread, clock_ticks(), sample->context->ref, hotspots, periods);
}

static struct sample add_stack(struct thread *thread, const struct stack *stack, uint64_t periods)
{
	struct sample sample = { stack_context(thread, stack), stack->functions[0], stack->address,
		                 stack->runtime_caller, stack->runtime_call };

	samples_add_periods(thread, &sample, periods, 1);
	if (sample.context && may(MAY_READ_CLOCK)) {
		uint64_t now = clock_ticks();

		long_calls_see(thread, stack->untimed, stack->untimed_count,
		               &(struct stretch){ now, now, thread->blocked, thread->blocked });
	}
	return sample;
}

struct sample samples_add(struct thread *thread, const void *signal_context, uint64_t periods)
{
	struct stack *stack = stack_of(thread);
	struct sample sample = { 0 };

	objects_hold();
	if (stack)
		unwind_from_signal(&stack->unwinder, &thread->stack, signal_context);
	if (stack && stack_walk(stack, STACK_WHOLE))
		sample = add_stack(thread, stack, periods);
	else
		store_lose(SP_LOST_SAMPLES);
	objects_release();
	return sample;
}
