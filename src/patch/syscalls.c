#include "src/patch/syscalls.h"

#include "src/arch/patch.h"
#include "src/base/memory.h"
#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/objects/objects.h"
#include "src/objects/symbols.h"
#include "src/setup/settings.h"
#include "src/store/process.h"
#include "src/store/run-cache.h"
#include "src/store/store.h"

enum {
	PROBES_MAX = 2048, /* glibc needs some 500 */
};

/* Of the latest plan. */
static size_t missed;

static bool is_c_library(const struct object *object)
{
	/* Before 2.34 it came in pieces. */
	return strcmp(object->name, "libc.so.6") == 0 || strcmp(object->name, "libpthread.so.0") == 0 ||
	       strcmp(object->name, "librt.so.1") == 0;
}

/* All other common code goes through the C library. Go does not, but its stacks are too small for a probe. */
static bool makes_own_syscalls(struct object *object)
{
	/* Python's wheels add a hash to these names. */
	return starts_with(object->name, "libgomp") || starts_with(object->name, "liburing") ||
	       starts_with(object->name, "libaio");
}

bool syscalls_belong_in(struct object *object)
{
	return settings.waits &&
	       (is_c_library(object) || (settings.scope != SP_SCOPE_BOUND && makes_own_syscalls(object)));
}

static void make_plan(struct probe_set *set)
{
	struct object *object = set->object;
	struct syscall_plan plan = { object, set->probes, .capacity = PROBES_MAX };

	for (size_t i = 0; i < object->segment_count; i++) {
		const Elf64_Phdr *segment = &object->segments[i];

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			arch_plan_syscalls(&plan,
			                   object_segment_at(object, object->bias + segment->p_vaddr, PF_X));
	}
	missed = plan.missed;
	set->count = plan.count;
}

static uint64_t add_file_to_key(uint64_t key, const struct object *object)
{
	for (size_t i = 0; i < object->build_id_size; i++)
		key = sp_checksum_step(key, object->build_id[i]);
	return sp_checksum_step(sp_checksum_step(key, object->file_identity), (uint64_t)object->file_mtime);
}

/* All that a plan depends on: the file, the recorder and the hooks. 0 if it is not to be shared. */
static uint64_t key_of_plan(const struct object *object)
{
	if (strcmp(object->name, "libc.so.6") != 0 || object->flags & SP_LIBRARY_CHOSEN ||
	    !object->build_id_size || !recorder_object->build_id_size || !store_path())
		return 0;
	const struct probe_set *hooks = object->patches;
	uint64_t key = add_file_to_key(add_file_to_key(0, recorder_object), object);

	for (size_t i = 0; i < hooks->count; i++)
		if (hooks->probes[i].flags & PROBE_PATCHED)
			key = sp_checksum_step(key, hooks->probes[i].address - object->bias);
	return key;
}

static void move_plan(struct probe_set *set, uintptr_t distance)
{
	for (size_t i = 0; i < set->count; i++)
		set->probes[i].address += distance;
}

/* Each page is copied before it is read, so that the original need not be mapped. */
static bool fits_code(const struct probe_set *set)
{
	uintptr_t copied = 0;

	for (const struct probe *probe = set->probes; probe < set->probes + set->count; probe++) {
		uintptr_t page = round_down(probe->address, startup.page_size);

		if (object_segment_at(set->object, probe->address, PF_X).end <
		    probe->address + ARCH_PATCH_MAX)
			return false;
		if (page != copied)
			SYS(madvise, page, startup.page_size, MADV_POPULATE_WRITE);
		copied = page;
		if (memcmp(probe->original, (const void *)probe->address, ARCH_PATCH_MAX) != 0)
			return false;
	}
	return set->count;
}

/* Planning takes as long as a short process does, and a build or a script starts thousands. */
static void share_plan(struct probe_set *set, uint64_t key)
{
	size_t size = run_cache_read(store_path(), key, set->probes, PROBES_MAX * sizeof *set->probes);

	set->count = size / sizeof *set->probes;
	move_plan(set, set->object->bias);
	if (fits_code(set))
		return;
	make_plan(set);
	move_plan(set, -set->object->bias);
	run_cache_write(store_path(), key, set->probes, set->count * sizeof *set->probes);
	move_plan(set, set->object->bias);
}

struct probe_set *syscalls_plan(struct object *object)
{
	size_t size = sizeof(struct probe_set) + PROBES_MAX * sizeof(struct probe);
	struct probe_set *set = memory_map(size);
	uint64_t key = key_of_plan(object);

	if (!set)
		return NULL;
	*set = (struct probe_set){ .object = object,
		                   .probes = (struct probe *)(set + 1),
		                   .mapped_size = size };
	if (key)
		share_plan(set, key);
	else
		make_plan(set);
	return set;
}

void syscalls_record_outcome(struct object *object, bool patched)
{
	if (patched && strcmp(object->name, "libc.so.6") == 0)
		process_set_waits(SP_WAITS_ON);
	/* With the C library counted, entry patches take the room before some of its system calls. */
	if (!patched || (missed && object->flags & SP_LIBRARY_CHOSEN && is_c_library(object)))
		store_lose(SP_LOST_WAITS);
}
