#include "src/patch/bind.h"

#include "src/base/lock.h"
#include "src/base/memory.h"
#include "src/base/startup.h"
#include "src/base/sys.h"
#include "src/base/trie.h"
#include "src/objects/objects.h"
#include "src/objects/symbols.h"
#include "src/patch/code.h"
#include "src/patch/entries.h"
#include "src/setup/settings.h"
#include "src/store/store.h"
#include "src/arch/patch.h"

enum {
	FIRST_POOL = 32,
	LARGEST_POOL = 4096,
};

/* Stubs are written a pool at a time, because other threads run the earlier ones. Each finds its target in
 * its probe, which is filled in later. */
static struct probe_set *new_pool(struct object *object, size_t capacity)
{
	const struct probe blank = { .flags = PROBE_COUNTED | PROBE_BINDING };
	size_t stub_size = arch_stub_size(&blank);
	size_t area_size = round_up(ARCH_STUBS_START + capacity * stub_size, startup.page_size);
	size_t data_size =
	        round_up(sizeof(struct probe_set) + capacity * (sizeof blank + sizeof(struct trie)),
	                 startup.page_size);
	struct probe_set *set = memory_map_packed(data_size);
	struct address_range data = { (uintptr_t)set, (uintptr_t)set + data_size };
	uint8_t *area = set ? code_map_near(data, area_size) : NULL;

	if (!area) {
		memory_unmap(set, data_size);
		return NULL;
	}
	*set = (struct probe_set){ .next = object->bindings,
		                   .object = object,
		                   .area = area,
		                   .area_size = area_size,
		                   .probes = (struct probe *)(set + 1),
		                   .capacity = capacity,
		                   .mapped_size = data_size };
	arch_write_stub_area(area);
	for (size_t i = 0; i < capacity; i++) {
		set->probes[i] = blank;
		set->probes[i].stub = (uint32_t)(ARCH_STUBS_START + i * stub_size);
		set->probes[i].tag = probe_new_tag();
		arch_write_stub(area, &set->probes[i]);
	}
	if (code_seal_or_copy(area, area_size) &&
	    objects_add_place((struct address_range){ (uintptr_t)area, (uintptr_t)area + area_size },
	                      (struct place){ object, set }))
		return object->bindings = set;
	memory_unmap(area, area_size);
	memory_unmap(set, data_size);
	return NULL;
}

struct probe *bind_new_probe(struct object *object, uintptr_t target)
{
	struct probe_set *set = object->bindings;

	if (!set || set->count == set->capacity)
		set = new_pool(object, set ? smaller(4 * set->capacity, LARGEST_POOL) : FIRST_POOL);
	if (!set)
		return NULL;
	set->probes[set->count].address = target;
	PUBLISH(set->count, set->count + 1);
	return &set->probes[set->count - 1];
}

/* The nodes of object->bound lie after a pool's probes, one for each. */
static struct trie *nodes_of(const struct probe_set *set)
{
	return (struct trie *)(set->probes + set->capacity);
}

static uintptr_t stub_of(const struct object *object, const struct trie *node)
{
	const struct probe_set *set = object->bindings;

	while ((size_t)(node - nodes_of(set)) >= set->capacity)
		set = set->next;
	return arch_stub_entry((uintptr_t)set->area, &set->probes[node - nodes_of(set)]);
}

static uintptr_t new_stub(struct object *object, uintptr_t target, const char *name,
                          const struct probe *entry)
{
	const Elf64_Sym *symbol = symbol_find(object, name);
	struct probe *probe = bind_new_probe(object, target);

	if (!probe)
		return target;
	struct probe_set *set = object->bindings;

	probe->flags |= PROBE_EXPORTED;
	probe->reason = entry ? entry->reason : object->unpatched_reason;
	if (symbol && ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC) {
		probe->alias = symbol->st_name;
		if (!entry && settings.scope != SP_SCOPE_BOUND)
			probe->reason = SP_CHOSEN_AT_RUN_TIME;
	}
	return stub_of(object, trie_add(&object->bound, &nodes_of(set)[probe - set->probes], target, 0));
}

uintptr_t bind_target(uintptr_t target, const char *name)
{
	struct place place = objects_place_at(target);

	return place.object && !place.stubs ? bind_target_in(place.object, target, name) : target;
}

uintptr_t bind_target_in(struct object *object, uintptr_t target, const char *name)
{
	if (!(object->flags & SP_LIBRARY_CHOSEN) || !range_holds(object->code, target) ||
	    !may(MAY_USE_THREAD))
		return target;
	const struct probe *entry = probe_covering(object, target);

	if (entry && entry->address != target)
		entry = NULL;
	/* Its patch may be there or not, so a stub here might count twice. */
	if (entry && entry->reason == SP_CODE_REPLACED)
		return target;
	/* Going straight to the patch's stub saves a jump. */
	if (entry && !entry->reason)
		return arch_stub_entry((uintptr_t)object->patches->area, entry);
	const struct trie *known = trie_find(&object->bound, target, 0);

	if (known)
		return stub_of(object, known);
	if (!lock_try()) {
		store_lose(SP_LOST_CALL_SITES);
		return target;
	}
	if ((known = trie_find(&object->bound, target, 0)))
		target = stub_of(object, known);
	else if (entry_is_chosen(object, target, name))
		target = new_stub(object, target, name, entry);
	lock_release();
	return target;
}
