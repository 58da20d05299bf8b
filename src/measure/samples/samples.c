#include "src/measure/samples/samples.h"

#include "src/base/clock.h"
#include "src/base/memory.h"
#include "src/measure/counts/tally.h"
#include "src/objects/objects.h"
#include "src/store/process.h"
#include "src/store/store.h"
#include "src/measure/times/absence.h"
#include "src/measure/times/ancestry.h"
#include "src/measure/times/strays.h"
#include "src/patch/thunks.h"

enum {
	CONTEXTS_MAX = 1 << 20,
	FIRST_SHIFT = 23, /* 8 ms a bucket */
	WATCHED_DEPTH = 64,
};

/* The low bits of a key's second word, which is otherwise a pointer. */
enum kind {
	CONTEXT,
	CUT_CONTEXT,
	HOTSPOT,
	TIMELINE,
};

struct entry {
	struct trie node;
	void *record;
	sp_ref ref;
	uint8_t shift; /* of a timeline */
};

static unsigned *context_count;

bool samples_start(void)
{
	context_count = memory_per_process(sizeof *context_count);
	return context_count;
}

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

/* NULL if there is no room for it. An outermost context always has room. */
static struct entry *context_of(struct thread *thread, const struct entry *parent,
                                const struct function *function, bool cut)
{
	enum kind kind = cut ? CUT_CONTEXT : CONTEXT;
	struct entry *entry = find(thread, (uintptr_t)parent, function, kind);

	if (entry || (parent && LOAD(*context_count) >= CONTEXTS_MAX) ||
	    !(entry = add(thread, (uintptr_t)parent, function, kind, sizeof(struct sp_context))))
		return entry;
	struct sp_context *record = entry->record;

	ADD(*context_count, 1);
	record->parent = parent ? parent->ref : thread->ref;
	record->function = function->ref;
	store_finish(record, SP_CONTEXT, cut ? SP_CONTEXT_CUT : 0);
	return entry;
}

static void add_stack(struct thread *thread, struct function *const *stack, size_t depth, bool cut,
                      uint64_t periods)
{
	struct entry *entry = context_of(thread, NULL, stack[--depth], cut);

	while (entry && depth)
		entry = context_of(thread, entry, stack[--depth], false);
	if (!entry) {
		store_lose(SP_LOST_STACKS);
		entry = context_of(thread, NULL, stack[0], true);
	}
	if (entry)
		((struct sp_context *)entry->record)->periods += periods;
}

static void add_hotspot(struct thread *thread, const struct function *function, uint64_t address,
                        uint64_t periods)
{
	struct entry *entry = find(thread, address, function, HOTSPOT);
	bool fresh = !entry;

	if (fresh && !(entry = add(thread, address, function, HOTSPOT, sizeof(struct sp_hotspot))))
		return;
	struct sp_hotspot *record = entry->record;

	record->periods += periods;
	record->samples++;
	if (fresh) {
		record->thread = thread->ref;
		record->function = function->ref;
		record->address = address;
		store_finish(record, SP_HOTSPOT, 0);
	}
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

/* A timed function that left by a tail call has no frame, but its thunk still names it. */
static struct function *tail_caller(const struct unwinder *unwinder)
{
	const struct function *found = unwinder->function;
	uintptr_t callee = unwinder->thunk ? unwinder->thunk->callee : 0;

	if (!callee || found->object == recorder_object || callee == found->object->bias + found->address)
		return NULL;
	struct object *object = objects_place_at(callee).object;

	return object && LOAD(object->state) == OBJECT_OPEN ? function_at(object, callee) : NULL;
}

/* Shows the pacer the untimed calls on the stack, innermost first. */
struct watch {
	uint64_t silence, periods;
	uint64_t inner; /* the time found for the last such call, which its owner must not count as its own */
};

static void watch_call(struct thread *thread, const struct unwinder *unwinder, struct watch *watch,
                       struct tally *untimed)
{
	struct activity *owner = untimed ? untimed->callee : NULL;

	if (unwinder->thunk) {
		struct function *tail = tail_caller(unwinder);

		owner = activity_find(thread, tail ? tail : unwinder->function);
		watch->silence = 0;
	}
	if (!owner)
		return;
	owner->record->children += (int64_t)watch->inner;
	watch->inner = untimed ? strays_sight(untimed, watch->silence, watch->periods) : 0;
}

void samples_add(struct thread *thread, struct sample_space *space, const void *signal_context,
                 uint64_t periods)
{
	struct unwinder *unwinder = &space->unwinder;
	struct watch watch = { .silence = absence_silence(thread), .periods = periods };
	uint64_t address = 0;
	enum unwind_result result = UNWIND_MORE;
	size_t depth = 0;

	objects_hold();
	unwind_from_signal(unwinder, &thread->stack, signal_context);
	for (size_t steps = 0;
	     result == UNWIND_MORE && steps < SP_STACK_DEPTH_MAX && depth < SP_STACK_DEPTH_MAX; steps++) {
		result = unwind_step(unwinder);
		if (!unwinder->function)
			break;
		/* All of the recorder is one function, and what it calls is its own time. */
		if (unwinder->function->object == recorder_object) {
			depth = 0;
			watch = (struct watch){ 0 };
		}
		if (!depth)
			address = unwinder->function->object == recorder_object ? 0 : unwinder->function_pc;
		space->stack[depth++] = unwinder->function;
		bool watching = result == UNWIND_MORE && thread->pace.thinned && depth <= WATCHED_DEPTH;
		struct tally *untimed = watching ? ancestry_untimed_call(thread, unwinder) : NULL;
		struct function *called = untimed ? untimed->site->callee : tail_caller(unwinder);

		if (watching && watch.periods && !thread->busy)
			watch_call(thread, unwinder, &watch, untimed);
		if (called && called != unwinder->function && depth < SP_STACK_DEPTH_MAX)
			space->stack[depth++] = called;
	}
	if (depth) {
		/* The recorder starts work on the program before it knows the loader that called it. */
		bool cut = result != UNWIND_END && space->stack[0]->object != recorder_object;

		add_stack(thread, space->stack, depth, cut, periods);
		add_hotspot(thread, space->stack[0], address, periods);
		add_to_timeline(thread, space->stack[0]->object, periods);
	} else {
		store_lose(SP_LOST_SAMPLES);
	}
	objects_release();
}
