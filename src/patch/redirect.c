#include "src/patch/redirect.h"

#include "src/base/memory.h"
#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/objects/objects.h"
#include "src/patch/code.h"
#include "src/patch/inspection.h"
#include "src/patch/nearby.h"
#include "src/patch/running-code.h"

enum {
	CACHE_LINE = 64,
	PLACES_TRIED = 256 / ARCH_CODE_ALIGN,
};

/* A forked child inherits these with the code. */
static unsigned redirect_count;
static bool stopped;

void redirects_stop(void)
{
	stopped = true;
}

static struct probe_set *new_set(struct object *object)
{
	size_t area_size = nearby_size_for_redirects(object), capacity = area_size / CACHE_LINE,
	       size = sizeof(struct probe_set) + capacity * sizeof(struct probe);
	struct probe_set *set = memory_map(size);

	if (!set)
		return NULL;
	*set = (struct probe_set){ .object = object,
		                   .area = nearby_map(object, area_size),
		                   .area_size = area_size,
		                   .probes = (struct probe *)(set + 1),
		                   .capacity = capacity,
		                   .mapped_size = size };
	uintptr_t area = (uintptr_t)set->area;

	if (area && code_seal(set->area, area_size) &&
	    objects_add_place((struct address_range){ area, area + area_size },
	                      (struct place){ object, set })) {
		PUBLISH(object->redirects, set);
		return set;
	}
	probe_set_free(set);
	return NULL;
}

/* The program may have any page read anew from the file, which must not leave half a call. */
static bool lies_in_one_page(uintptr_t call)
{
	return call % startup.page_size + ARCH_CALL_SIZE <= startup.page_size;
}

/* Where the object's own entries were not patched, its code is left alone. So is the C library's, in which a
 * new thread runs before the recorder knows of it. */
static bool may_change(const struct object *object, uintptr_t call)
{
	const struct probe *entry = probe_covering(object, call);

	return object->patched_count && !(object->flags & SP_LIBRARY_RUNTIME) && lies_in_one_page(call) &&
	       !(entry && call < entry->address + entry->skip + larger(entry->moved, ARCH_PATCH_MAX));
}

static bool in_reach(const struct probe_set *set, uintptr_t target)
{
	return code_is_in_reach((struct address_range){ target, target + ARCH_REDIRECT_MAX },
	                        (uintptr_t)set->area, set->area_size);
}

/* Beside other threads one store must change the call, which may take a stub at a particular place. */
static bool place_stub(struct redirect *redirect, uintptr_t first, uint8_t call[ARCH_CALL_SIZE], bool alone)
{
	for (size_t i = 0; i < PLACES_TRIED; i++) {
		redirect->stub = first + i * ARCH_CODE_ALIGN;
		arch_encode_call(call, redirect->call, redirect->stub);
		if (alone || running_code_takes_one_store(redirect->call, call, ARCH_CALL_SIZE))
			return true;
	}
	return false;
}

static unsigned add_stub(struct probe_set *set, struct redirect *redirect, bool alone)
{
	static uint8_t code[ARCH_REDIRECT_MAX] __attribute__((aligned(8)));
	struct probe *probe = &set->probes[set->count];
	uintptr_t area = (uintptr_t)set->area,
	          first = area +
	                  (set->count ? round_up(probe[-1].stub + probe[-1].moved_size, CACHE_LINE) : 0);
	uint8_t call[ARCH_CALL_SIZE];

	if (first + 256 + ARCH_REDIRECT_MAX > area + set->area_size ||
	    !in_reach(set, redirect->callee->address) || !in_reach(set, redirect->resume) ||
	    !place_stub(redirect, first, call, alone))
		return 0;
	redirect->number = redirect_count + 1;
	*probe = (struct probe){ .address = redirect->callee->address,
		                 .stub = (uint32_t)(redirect->stub - area),
		                 .alias = redirect->number,
		                 .tag = redirect->callee->tag };
	if (!arch_write_redirect(code, redirect, probe))
		return 0;
	redirect_count++;
	PUBLISH(set->count, set->count + 1);
	stopped = !running_code_write(NULL, redirect->stub, code, probe->moved_size, alone) ||
	          !running_code_write(set->object, redirect->call, call, sizeof call, alone);
	return stopped ? 0 : redirect->number;
}

unsigned redirect_call(uintptr_t return_address, uint32_t tag, struct redirect_owner *owner, bool alone)
{
	struct redirect redirect = { .call = return_address - ARCH_CALL_SIZE, .owner = owner };
	struct place place = objects_place_at(redirect.call);
	struct object *object = place.stubs ? NULL : place.object;

	if (stopped || !object || !may(MAY_CALL_KERNEL | MAY_READ_CODE | MAY_USE_THREAD) ||
	    !may_change(object, redirect.call) ||
	    !(redirect.target = arch_immediate_target(object, return_address)))
		return 0;
	struct direct_callee callee = inspect_direct_callee(object, return_address);
	const struct probe *probe = redirect.callee = callee.probe;

	if (!probe || probe->tag != tag || probe->address != callee.address ||
	    !(probe->flags & PROBE_PATCHED) || probe->reason || probe->hook)
		return 0;
	if (object->redirects && objects_place_at(redirect.target).stubs == object->redirects)
		return probe_of_stub(object->redirects, redirect.target)->alias;
	if (redirect_count + 1 == REDIRECTS_MAX || (!object->redirects && !new_set(object)))
		return 0;
	redirect.slot = object_plt_at(object, redirect.target)
	                        ? (const uintptr_t *)arch_plt_slot(object, redirect.target)
	                        : NULL;
	redirect.resume = arch_stub_resume((uintptr_t)callee.object->patches->area, probe);
	return add_stub(object->redirects, &redirect, alone && running_code_has_one_thread());
}
