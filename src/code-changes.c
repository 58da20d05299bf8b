#include "src/code-changes.h"

#include "src/base/lock.h"
#include "src/base/startup.h"
#include "src/base/sys.h"
#include "src/base/text.h"
#include "src/glibc/old-loader.h"
#include "src/glibc/relocations.h"
#include "src/measure/counts/counters.h"
#include "src/objects/functions.h"
#include "src/objects/objects.h"
#include "src/patch/code.h"
#include "src/patch/withdraw.h"
#include "src/store/process.h"
#include "src/store/store.h"
#include "src/store/thread.h"

/* Goes through the program's open objects, starting and ending with NULL. */
static struct object *next_open(struct object *object)
{
	do
		object = object ? object->next : objects;
	while (object && (object->state != OBJECT_OPEN || object == recorder_object));
	return object;
}

static bool overlaps_constant_segment(const struct object *object, struct address_range pages)
{
	for (size_t i = 0; i < object->segment_count; i++) {
		const Elf64_Phdr *segment = &object->segments[i];

		if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) &&
		    ranges_overlap(object_segment_pages(object, segment), pages))
			return true;
	}
	return false;
}

static bool is_in_object(uintptr_t address)
{
	struct place place = objects_place_at(address);

	return place.object && !place.stubs && !object_segment_at(place.object, address, PF_W).end;
}

/* Allocators and JITs make these calls all the time, for memory of their own. */
static struct address_range loaded_pages_of(const struct hooked_call *call)
{
	uintptr_t start = call->arguments[0], end = round_up(start + call->arguments[1], startup.page_size);
	bool concerned = start < end && start % startup.page_size == 0 &&
	                 (is_in_object(start) || is_in_object(end - 1));

	return (struct address_range){ start, concerned ? end : start };
}

static void reroute_slots(const struct object *caller, const struct object *callee)
{
	struct relocations table = relocations_of(caller, DT_JMPREL, DT_PLTRELSZ);

	for (size_t i = 0; i < table.count; i++) {
		uint64_t *slot = (uint64_t *)(caller->bias + table.at[i].r_offset);
		struct place place = objects_place_at(*slot);
		const struct probe *probe =
		        place.object == callee && place.stubs ? probe_of_stub(place.stubs, *slot) : NULL;

		if (probe && probe->reason == SP_CODE_REPLACED)
			old_loader_store(caller, slot, probe->address);
	}
}

/* A call that went straight to a stub would pass by whatever the program puts at the function's entry. */
static void reroute(struct object *object)
{
	for (struct object *caller = NULL; (caller = next_open(caller));)
		if (caller->dynamic_symbols.symbols)
			reroute_slots(caller, object);
}

static void record_withdrawal(struct object *object)
{
	process_open_profile();
	functions_record_unpatched(object);
}

static void note_change(struct object *object, bool withdrew)
{
	counters_stop_redirects();
	if (withdrew || !object->code_changed)
		reroute(object);
	object->code_changed = true;
	if (withdrew)
		record_withdrawal(object);
}

/* Unwind data and names may share their pages with the code. */
static void forget_tables(struct object *object, struct address_range pages)
{
	struct symbol_table *names = &object->dynamic_symbols;
	uintptr_t hashes =
	        (uintptr_t)object_pointer(object, object_entry(object, DT_GNU_HASH) ? DT_GNU_HASH : DT_HASH);

	if (ranges_overlap(pages, (struct address_range){ (uintptr_t)object->frames.start,
	                                                  (uintptr_t)object->frames.end }))
		PUBLISH(object->frames.count, 0);
	if (ranges_overlap(pages, object_segment_at(object, (uintptr_t)names->symbols, 0)) &&
	    pages.start < larger(hashes, (uintptr_t)names->strings + names->strings_size))
		*names = (struct symbol_table){ .strings = "" };
}

static void before_hiding(struct address_range pages)
{
	for (struct object *object = NULL; (object = next_open(object));) {
		if (!overlaps_constant_segment(object, pages))
			continue;
		if (may(MAY_READ_CODE)) {
			process_open_profile();
			store_text(SP_TEXT_WARNING,
			           TEXT_LIST("The program made part of ", object->name,
			                     " unreadable. Functions that were first called after that were "
			                     "counted but "
			                     "not timed, and tail calls may not be marked."));
		}
		permits_lose(MAY_READ_CODE);
		forget_tables(object, pages);
	}
	objects_await_holders();
}

/* The probes of system calls on PAGES are gone. Most of those that matter are the C library's. */
static void lose_syscalls(const struct object *object, struct address_range pages)
{
	if (object->flags & SP_LIBRARY_RUNTIME && pages.start <= object->code.start &&
	    object->code.end <= pages.end)
		process_give_up_waits();
	else
		store_lose(SP_LOST_WAITS);
}

static void make_way(struct object *object, struct address_range pages)
{
	note_change(object, withdraw_from_writable(object, pages));
	if (withdraw_syscalls_from_writable(object, pages, !threads_are_several()))
		lose_syscalls(object, pages);
}

void code_changes_on_mprotect(struct hooked_call *call)
{
	struct address_range pages = loaded_pages_of(call);
	int protection = (int)call->arguments[2];

	if (pages.start == pages.end || (protection & PROT_WRITE && (int)hook_call_original(call) != 0) ||
	    !lock_try())
		return;
	for (struct object *object = NULL; (object = next_open(object));) {
		if (!ranges_overlap(object->code, pages))
			continue;
		if (protection & PROT_WRITE)
			make_way(object, pages);
		else if (object->code_changed)
			withdraw_mend_remains(object, pages);
	}
	if (!(protection & (PROT_READ | PROT_WRITE)))
		before_hiding(pages);
	lock_release();
}

static void drop(struct object *object, struct address_range pages)
{
	pages = withdraw_whole_patches(object, pages);
	note_change(object, withdraw_from_dropped(object, pages));
	if (object->syscalls)
		lose_syscalls(object, pages);
	code_restore(object, pages);
}

void code_changes_on_madvise(struct hooked_call *call)
{
	int advice = (int)call->arguments[2];
	struct address_range pages = loaded_pages_of(call);

	if (pages.start == pages.end || (advice != MADV_DONTNEED && advice != MADV_DONTNEED_LOCKED) ||
	    !lock_try())
		return;
	for (struct object *object = NULL; (object = next_open(object));)
		if ((object->patches || object->syscalls) && ranges_overlap(object->code, pages))
			drop(object, pages);
	lock_release();
}

static void check_syscalls(struct object *object)
{
	if (!withdraw_finds_syscalls_restored(object))
		return;
	if (withdraw_from_dropped(object, object->code))
		record_withdrawal(object);
	lose_syscalls(object, object->code);
}

void code_changes_check(struct object *object)
{
	if (withdraw_if_replaced(object))
		record_withdrawal(object);
	check_syscalls(object);
}

void code_changes_check_runtime(void)
{
	for (struct object *object = NULL; (object = next_open(object));)
		check_syscalls(object);
}

void code_changes_check_all(void)
{
	for (struct object *object = NULL; (object = next_open(object));)
		code_changes_check(object);
}

void code_changes_undo_all(void)
{
	for (struct object *object = NULL; (object = next_open(object));) {
		struct address_range pages = { round_down(object->code.start, startup.page_size),
			                       round_up(object->code.end, startup.page_size) };

		for (struct probe_set *set = object->bindings; set; set = set->next)
			for (size_t i = 0; i < set->count; i++)
				set->probes[i].reason = SP_CODE_REPLACED;
		if (object->was_patched)
			drop(object, pages);
		else
			note_change(object, false);
		if (object->bindings)
			reroute(object);
	}
}
