#include "src/patch/withdraw.h"

#include "src/arch/patch.h"
#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/patch/hooks.h"
#include "src/store/process.h"
#include "src/store/store.h"

/* Goes through the probes of SET, which may be NULL, that were patched in. Starts and ends with NULL. */
static struct probe *next_patch(const struct probe_set *set, struct probe *probe)
{
	if (!set)
		return NULL;
	for (probe = probe ? probe + 1 : set->probes; probe < set->probes + set->count; probe++)
		if (probe->flags & PROBE_PATCHED)
			return probe;
	return NULL;
}

static struct address_range patch_of(const struct probe *probe)
{
	uintptr_t site = probe->address + probe->skip;

	return (struct address_range){ site, site + ARCH_PATCH_MAX };
}

/* All that its stub stands in for, which may be the whole function. */
static bool touches(const struct probe *probe, struct address_range pages)
{
	uintptr_t end = probe->address + smaller(probe->skip + probe->moved_size, probe->size);

	return ranges_overlap((struct address_range){ probe->address, larger(end, patch_of(probe).end) },
	                      pages);
}

/* How many bytes at its site, from the first on, are still the patch's. */
static size_t bytes_in_place(const struct probe_set *set, const struct probe *probe)
{
	const uint8_t *site = (const uint8_t *)patch_of(probe).start;
	uint8_t patch[ARCH_PATCH_MAX];
	size_t count = 0;

	arch_entry_patch(patch, (uintptr_t)set->area, probe);
	while (count < ARCH_PATCH_MAX && site[count] == patch[count])
		count++;
	return count;
}

/* A hook stays, since the recorder's care of the program depends on it. So does a patch that spans two words:
 * no thread may see half of it, and the jump that a mock writes over a landing pad ends inside it. */
static bool can_restore(const struct probe *probe, struct address_range pages)
{
	uintptr_t site = patch_of(probe).start;

	return !probe->hook && range_holds(pages, site) &&
	       site % sizeof(uint64_t) + ARCH_PATCH_MAX <= sizeof(uint64_t);
}

static void restore(const struct probe *probe)
{
	struct address_range patch = patch_of(probe);
	uint64_t *word = (uint64_t *)round_down(patch.start, sizeof *word), value = *word;

	if (patch.end > (uintptr_t)(word + 1)) {
		memcpy((void *)patch.start, probe->original, ARCH_PATCH_MAX);
	} else {
		memcpy((uint8_t *)&value + patch.start % sizeof value, probe->original, ARCH_PATCH_MAX);
		PUBLISH(*word, value);
	}
	arch_flush_code(patch.start, patch.end);
}

static bool give_up(struct probe *probe)
{
	if (probe->reason)
		return false;
	probe->reason = SP_CODE_REPLACED;
	return true;
}

bool withdraw_from_writable(struct object *object, struct address_range pages)
{
	bool some = false;

	for (struct probe *probe = NULL; (probe = next_patch(object->patches, probe));) {
		if (!touches(probe, pages) || !give_up(probe))
			continue;
		some = true;
		if (can_restore(probe, pages) && bytes_in_place(object->patches, probe) == ARCH_PATCH_MAX)
			restore(probe);
	}
	return some;
}

static bool is_intact(const struct probe *probe)
{
	return !probe->reason &&
	       memcmp((const void *)patch_of(probe).start, probe->original, ARCH_PATCH_MAX) != 0;
}

static bool restore_syscall(struct probe *first, struct probe *last, struct address_range pages, bool alone)
{
	for (struct probe *probe = first; probe <= last; probe++)
		if (!is_intact(probe) || !range_holds(pages, probe->address) ||
		    !range_holds(pages, patch_of(probe).end - 1) || !(alone || can_restore(probe, pages)))
			return false;
	for (struct probe *probe = first; probe <= last; probe++) {
		give_up(probe);
		restore(probe);
	}
	return true;
}

size_t withdraw_syscalls_from_writable(struct object *object, struct address_range pages, bool alone)
{
	const struct probe_set *set = object->syscalls;
	size_t count = 0;

	/* A probe after a call must outlast those before it, and many lead to glibc's cancellable one. */
	for (size_t i = 0; set && i < set->count; i++) {
		struct probe *probe = &set->probes[i];

		if (probe->syscall != SYSCALL_AFTER)
			count += restore_syscall(probe, probe + (probe->syscall == SYSCALL_BEFORE), pages,
			                         alone);
	}
	return count;
}

void withdraw_mend_remains(struct object *object, struct address_range pages)
{
	for (struct probe *probe = NULL; (probe = next_patch(object->patches, probe));) {
		const uint8_t *site = (const uint8_t *)patch_of(probe).start;

		if (probe->reason != SP_CODE_REPLACED || !can_restore(probe, pages) ||
		    !sys_writable(round_down((uintptr_t)site, sizeof(uint64_t))))
			continue;
		size_t count = bytes_in_place(object->patches, probe);

		if (count && count < ARCH_PATCH_MAX &&
		    memcmp(site + count, probe->original + count, ARCH_PATCH_MAX - count) == 0)
			restore(probe);
	}
}

static bool lose(struct probe *probe)
{
	if (probe->hook)
		hook_set_lost(probe->hook);
	return give_up(probe);
}

bool withdraw_from_dropped(struct object *object, struct address_range pages)
{
	bool some = false;

	for (struct probe *probe = NULL; (probe = next_patch(object->patches, probe));)
		if (ranges_overlap(patch_of(probe), pages))
			some |= lose(probe);
	for (struct probe *probe = NULL; (probe = next_patch(object->syscalls, probe));)
		if (ranges_overlap(patch_of(probe), pages))
			give_up(probe);
	return some;
}

static bool spans(const struct probe_set *set, uintptr_t boundary)
{
	for (struct probe *probe = NULL; (probe = next_patch(set, probe));)
		if (patch_of(probe).start < boundary && boundary < patch_of(probe).end)
			return true;
	return false;
}

struct address_range withdraw_whole_patches(const struct object *object, struct address_range pages)
{
	while (spans(object->patches, pages.start) || spans(object->syscalls, pages.start))
		pages.start -= startup.page_size;
	while (spans(object->patches, pages.end) || spans(object->syscalls, pages.end))
		pages.end += startup.page_size;
	return pages;
}

/* *READABLE is the last page that was found so. One that is not cannot have been run either. */
static bool is_replaced(const struct probe_set *set, const struct probe *probe, uintptr_t *readable)
{
	struct address_range patch = patch_of(probe);
	uintptr_t page = round_down(patch.end - 1, startup.page_size);

	if (page != *readable && !sys_range_readable(patch.start, ARCH_PATCH_MAX))
		return false;
	*readable = page;
	return bytes_in_place(set, probe) != ARCH_PATCH_MAX;
}

bool withdraw_if_replaced(struct object *object)
{
	const struct probe_set *set = object->patches;
	uintptr_t readable = 0;
	bool suspect = false, first = !process_is_forked(),
	     has_records = object->recorded_in == store_header(), some = false;

	if (!object->patched_count || !may(MAY_CALL_KERNEL | MAY_READ_CODE))
		return false;
	/* The first one shows whether all the code was mapped anew before any call. */
	for (struct probe *probe = NULL; (probe = next_patch(set, probe));) {
		if (!probe->reason && (first || probe->recorded)) {
			suspect |= is_replaced(set, probe, &readable);
			first = false;
		}
		if (suspect || (!first && !has_records))
			break;
	}
	if (!suspect)
		return false;
	for (struct probe *probe = NULL; (probe = next_patch(set, probe));)
		if (is_replaced(set, probe, &readable))
			some |= lose(probe);
	return some;
}

bool withdraw_finds_syscalls_restored(const struct object *object)
{
	const struct probe *first = next_patch(object->syscalls, NULL);

	return first && !first->reason && may(MAY_READ_CODE) &&
	       sys_range_readable(patch_of(first).start, ARCH_PATCH_MAX) && !is_intact(first);
}
