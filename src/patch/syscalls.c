#include "src/patch/syscalls.h"

#include "src/arch/patch.h"
#include "src/base/memory.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/objects/symbols.h"
#include "src/setup/settings.h"
#include "src/store/process.h"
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

struct probe_set *syscalls_plan(struct object *object)
{
	size_t size = sizeof(struct probe_set) + PROBES_MAX * sizeof(struct probe);
	struct probe_set *set = memory_map(size);

	if (!set)
		return NULL;
	struct syscall_plan plan = { object, (struct probe *)(set + 1), .capacity = PROBES_MAX };

	for (size_t i = 0; i < object->segment_count; i++) {
		const Elf64_Phdr *segment = &object->segments[i];

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			arch_plan_syscalls(&plan,
			                   object_segment_at(object, object->bias + segment->p_vaddr, PF_X));
	}
	missed = plan.missed;
	*set = (struct probe_set){
		.object = object, .probes = plan.probes, .count = plan.count, .mapped_size = size
	};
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
