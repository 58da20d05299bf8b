#include "src/patch/patch.h"

#include "src/base/memory.h"
#include "src/base/startup.h"
#include "src/base/sys.h"
#include "src/setup/debugger.h"
#include "src/patch/hooks.h"
#include "src/objects/objects.h"
#include "src/objects/symbols.h"
#include "src/patch/code.h"
#include "src/patch/entries.h"
#include "src/patch/nearby.h"
#include "src/setup/platform.h"
#include "src/setup/settings.h"
#include "src/arch/patch.h"
#include "src/patch/syscalls.h"

enum {
	DROPPED_GAP = 8 << 10,
	PREFETCH_AHEAD = 8,
};

static bool is_wanted(const struct probe *probe)
{
	return !probe->reason || (probe->reason == SP_FUNCTION_NOT_CHOSEN && probe->hook);
}

static const struct probe *ahead_of(const struct probe_set *set, const struct probe *probe)
{
	return set->probes + set->count - probe > PREFETCH_AHEAD ? probe + PREFETCH_AHEAD : probe;
}

static bool checks_own_code(struct object *object)
{
	/* FIPS modules hash their code in memory, and abort if it differs. */
	return symbol_find(object, "BORINGSSL_integrity_test") ||
	       symbol_find(object, "FIPS_incore_fingerprint") || symbol_find(object, "SymCryptModuleInit");
}

static enum sp_reason reason_against(struct object *object)
{
	if (object_entry(object, DT_TEXTREL) || object_value(object, DT_FLAGS) & DF_TEXTREL)
		return SP_TEXT_RELOCATIONS;
	/* The loader runs while it is announced. A debugger's breakpoint could land inside a patch. A
	 * displaced call returns to an address that no call has pushed. */
	if (debugger_attached || platform.shadow_stacks || symbol_find(object, "_rtld_global"))
		return SP_CODE_IS_LOCKED;
	for (size_t i = 0; i < object->segment_count; i++) {
		const Elf64_Phdr *segment = &object->segments[i];

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
		    segment->p_flags != (PF_R | PF_X))
			return SP_SELF_CHECKING;
	}
	return checks_own_code(object) ? SP_SELF_CHECKING : SP_EXACT;
}

/* An object may be too large for any place to be in reach of all of it. The stubs then go near its code's
 * start, and serve the functions that they can. */
static bool map_area(struct probe_set *set)
{
	uintptr_t start = set->object->code.start;

	if ((set->area = nearby_map(set->object, set->area_size)))
		return true;
	if (!(set->area = code_map_near((struct address_range){ start, start }, set->area_size)))
		return false;
	for (struct probe *probe = set->probes; probe < set->probes + set->count; probe++)
		if (is_wanted(probe) && !arch_stub_reaches(set, probe))
			probe->reason = SP_NO_MEMORY;
	return true;
}

static enum sp_reason write_stubs(struct probe_set *set)
{
	size_t size = ARCH_STUBS_START;

	for (struct probe *probe = set->probes; probe < set->probes + set->count; probe++) {
		probe->stub = (uint32_t)size;
		if (is_wanted(probe)) {
			probe->tag = probe_new_tag();
			size += arch_stub_size(probe);
		}
	}
	set->area_size = round_up(size, startup.page_size);
	if (!map_area(set))
		return SP_NO_MEMORY;
	struct address_range range = { (uintptr_t)set->area, (uintptr_t)set->area + set->area_size };

	memory_populate(range.start, range.end);
	arch_write_stub_area(set->area);
	for (const struct probe *probe = set->probes; probe < set->probes + set->count; probe++) {
		__builtin_prefetch((const void *)ahead_of(set, probe)->address);
		if (is_wanted(probe))
			arch_write_stub(set->area, probe);
	}

	if (!code_seal(set->area, set->area_size))
		return SP_CODE_IS_LOCKED;
	return objects_add_place(range, (struct place){ set->object, set }) ? SP_EXACT : SP_NO_MEMORY;
}

/* Calls VISIT for each run of pages that holds entries to patch, and returns where the last one ends. */
static uintptr_t for_each_run(const struct probe_set *set,
                              void (*visit)(uintptr_t previous_end, struct address_range run))
{
	uintptr_t previous_end = round_up(set->object->code.start, startup.page_size);
	struct address_range run = { 0 };

	for (const struct probe *probe = set->probes; probe < set->probes + set->count; probe++) {
		if (!is_wanted(probe))
			continue;
		if (round_down(probe->address, startup.page_size) > run.end) {
			if (run.end) {
				visit(previous_end, run);
				previous_end = run.end;
			}
			run.start = round_down(probe->address, startup.page_size);
		}
		run.end = larger(run.end, round_up(probe->address + 1, startup.page_size));
	}
	if (run.end)
		visit(previous_end, run);
	return larger(run.end, previous_end);
}

static void copy_run(uintptr_t previous_end __attribute__((unused)), struct address_range run)
{
	SYS(madvise, run.start, run.end - run.start, MADV_POPULATE_WRITE);
}

static void drop_gap(uintptr_t previous_end, struct address_range run)
{
	if (run.start >= previous_end + DROPPED_GAP)
		SYS(madvise, previous_end, run.start - previous_end, MADV_DONTNEED);
}

/* The search for jumps has mapped pages that the program may never run. Letting them go keeps its resident
 * size down, but would undo another auditor's changes to them. */
static void drop_unpatched_pages(const struct probe_set *set)
{
	const struct object *object = set->object;
	uintptr_t end = round_down(object->code.end, startup.page_size);

	if (startup.other_auditors ||
	    object_segment_at(object, object->code.start, PF_X).end != object->code.end)
		return;
	drop_gap(for_each_run(set, drop_gap), (struct address_range){ end, end });
	/* The constants and unwind tables that follow the code. */
	for (size_t i = 0; i < object->segment_count; i++) {
		const Elf64_Phdr *segment = &object->segments[i];
		uintptr_t start = object->bias + segment->p_vaddr;

		end = round_down(start + segment->p_filesz, startup.page_size);
		if (segment->p_type == PT_LOAD && segment->p_flags == PF_R && start > object->code.end)
			drop_gap(round_up(start, startup.page_size), (struct address_range){ end, end });
	}
}

static void plan_entries(struct probe_set *set)
{
	for (struct probe *probe = set->probes; probe < set->probes + set->count; probe++) {
		__builtin_prefetch((const void *)ahead_of(set, probe)->address);
		if (is_wanted(probe))
			arch_plan_entry(probe, probe->address + probe->room);
	}
}

static void write_patches(struct probe_set *set)
{
	for (struct probe *probe = set->probes; probe < set->probes + set->count; probe++) {
		__builtin_prefetch((const void *)ahead_of(set, probe)->address, 1);
		if (is_wanted(probe)) {
			arch_patch_entry((uintptr_t)set->area, probe);
			probe->flags |= PROBE_PATCHED;
		}
	}
}

static void patch_syscalls(struct object *object)
{
	struct probe_set *set = syscalls_plan(object);

	if (!set || write_stubs(set)) {
		probe_set_free(set);
		return;
	}
	for_each_run(set, copy_run);
	write_patches(set);
	object->syscalls = set;
}

/* The pages are copied before they are read, so that the originals need not be mapped at all. */
static enum sp_reason patch_entries(struct probe_set *set, bool counting)
{
	if (!code_unlock(set->object))
		return SP_CODE_IS_LOCKED;
	set->object->was_patched = true;
	for_each_run(set, copy_run);
	plan_entries(set);
	arch_check_incoming_jumps(set, counting);
	enum sp_reason failure = write_stubs(set);

	if (counting)
		drop_unpatched_pages(set);
	if (!failure)
		write_patches(set);
	PUBLISH(set->object->patches, set);
	if (!failure && syscalls_belong_in(set->object))
		patch_syscalls(set->object);
	return code_lock(set->object) ? failure : SP_CODE_IS_LOCKED;
}

static void record_outcome(struct probe_set *set, enum sp_reason failure)
{
	struct object *object = set->object;

	for (struct probe *probe = set->probes; probe < set->probes + set->count; probe++) {
		if (failure)
			probe->flags &= ~PROBE_PATCHED;
		if (probe->hook)
			hook_set_installed(probe->hook, probe->flags & PROBE_PATCHED);
		if (!probe->reason)
			probe->reason = failure;
		if (!(probe->flags & PROBE_COUNTED) && probe->reason != SP_FUNCTION_NOT_CHOSEN)
			probe->reason = object->unpatched_reason;
		object->patched_count += !probe->reason;
	}
}

static enum sp_reason reason_without_probe(const struct object *object)
{
	if (!(object->flags & SP_LIBRARY_CHOSEN))
		return SP_LIBRARY_NOT_CHOSEN;
	if (settings.scope == SP_SCOPE_BOUND)
		return SP_SCOPE_IS_BOUND;
	return settings.scope == SP_SCOPE_ALL ? SP_NOT_A_FUNCTION : SP_NOT_EXPORTED;
}

void patch_object(struct object *object)
{
	bool chosen = object->flags & SP_LIBRARY_CHOSEN;
	bool counting = chosen && settings.scope != SP_SCOPE_BOUND;

	object->unpatched_reason = reason_without_probe(object);
	if (!object->code.end || (!counting && !hooks_belong_in(object) && !syscalls_belong_in(object)))
		return;
	struct probe_set *set = entries_find(object, counting);

	if (!set) {
		object->unpatched_reason = counting ? SP_NO_MEMORY : object->unpatched_reason;
		return;
	}
	enum sp_reason failure = reason_against(object);

	if (!failure && (set->count || syscalls_belong_in(object)))
		failure = patch_entries(set, counting);
	record_outcome(set, failure);
	PUBLISH(object->patches, set);
	if (syscalls_belong_in(object))
		syscalls_record_outcome(object, !failure && object->syscalls);
}
