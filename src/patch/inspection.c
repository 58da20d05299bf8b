#include "src/patch/inspection.h"

#include "src/base/sys.h"
#include "src/objects/probe.h"
#include "src/objects/objects.h"

/* A counted function looks after its own return address; another sees that of the one that jumps to it. */
void inspection_follow(struct inspection *inspection, uintptr_t target)
{
	const struct probe *probe = probe_covering(inspection->object, target);
	static struct eh_fde fde;

	if (inspection->count == ARRAY_SIZE(inspection->pieces) || (probe && !probe->reason) ||
	    object_plt_at(inspection->object, target) ||
	    !eh_frame_find(&inspection->object->frames, target, &fde))
		return;
	for (size_t i = 0; i < inspection->count; i++)
		if (range_holds(inspection->pieces[i], target))
			return;
	inspection->pieces[inspection->count++] = (struct address_range){ fde.start, fde.end };
}

const struct eh_row *inspection_row(struct inspection *inspection, uintptr_t at)
{
	return inspection->has_rows && eh_walk_to(&inspection->walk, at) ? &inspection->walk.row : NULL;
}

unsigned inspect_function(struct object *object, uintptr_t start, uintptr_t end)
{
	static struct inspection inspection;
	unsigned found = 0;

	if (!may(MAY_READ_CODE))
		return INSPECTION_UNKNOWN;
	inspection.object = object;
	inspection.pieces[0] = (struct address_range){ start, end };
	inspection.count = 1;
	for (size_t i = 0; i < inspection.count; i++) {
		inspection.has_rows =
		        eh_frame_find(&object->frames, inspection.pieces[i].start, &inspection.fde) &&
		        eh_walk_start(&inspection.walk, &object->frames, &inspection.fde);
		found |= arch_inspect_code(&inspection, inspection.pieces[i]);
	}
	return found;
}

uintptr_t inspection_slot_target(const struct object *object, uintptr_t slot)
{
	if (!slot || slot % 8 || !object_segment_at(object, slot, PF_R).end)
		return 0;
	uintptr_t target = *(const uintptr_t *)slot;

	return object_plt_at(object, target) ? 0 : target;
}

uintptr_t inspection_follow_call(const struct object *object, uintptr_t target)
{
	const struct probe_set *redirects = LOAD(object->redirects);
	struct eh_fde fde;

	if (redirects && target - (uintptr_t)redirects->area < redirects->area_size) {
		const struct probe *probe = probe_of_stub(redirects, target);

		return probe ? probe->address : 0;
	}
	if (!range_holds(object->code, target))
		return 0;
	if (object_plt_at(object, target))
		return inspection_slot_target(object, arch_plt_slot(object, target));
	const struct probe *probe = probe_covering(object, target);

	if (probe && probe->address == target)
		return target;
	/* It may be a linker's veneer, or the bytes may be the end of an indirect call. */
	return !eh_frame_find(&object->frames, target, &fde) || fde.start == target ? target : 0;
}

struct direct_callee inspect_direct_callee(struct object *object, uintptr_t return_address)
{
	bool readable = object != &anonymous_object && may(MAY_READ_CODE);
	uintptr_t target = readable ? arch_call_target(object, return_address) : 0;
	struct place place = objects_place_at(target);

	/* A program at a fixed address gives out its PLT entry as a function's address. */
	if (!place.object || LOAD(place.object->state) != OBJECT_OPEN || object_plt_at(place.object, target))
		return (struct direct_callee){ 0 };
	const struct probe *probe =
	        place.stubs ? probe_of_stub(place.stubs, target) : probe_covering(place.object, target);

	if (place.stubs && !probe)
		return (struct direct_callee){ 0 };
	return (struct direct_callee){ place.object, place.stubs ? probe->address : target, probe };
}
