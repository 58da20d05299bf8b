/* src/glibc/old-loader.c: under an auditor, glibc before 2.35 never fills a lazy PLT slot, so that every
 * call pays for the resolver. The recorder fills it. old-loader-now.c has the slots that are not lazy. */
#include "src/glibc/old-loader.h"

#include "libprof/shared/hash.h"
#include "src/base/memory.h"
#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/glibc/relocations.h"

/* An object's PLT relocations by name, with linear probing. An entry is an index plus one. */
struct slot_index {
	size_t mask;
	uint32_t entries[];
};

bool old_loader;

/* Distributions have carried the change back to older versions, so a version number would mislead. */
void old_loader_detect(struct object *loader)
{
	old_loader =
	        !symbol_find(loader, "_dl_audit_symbind_alt") && !symbol_find(loader, "_dl_audit_preinit");
}

void old_loader_store(const struct object *object, uint64_t *word, uint64_t value)
{
	uintptr_t page = round_down((uintptr_t)word, startup.page_size);

	/* The program may have lifted the protection itself, and then it must stay lifted. */
	if (!range_holds(object->relro, (uintptr_t)word) || sys_writable((uintptr_t)word)) {
		PUBLISH(*word, value);
	} else if (SYS(mprotect, page, startup.page_size, PROT_READ | PROT_WRITE) == 0) {
		PUBLISH(*word, value);
		SYS(mprotect, page, startup.page_size, PROT_READ);
	}
}

static size_t home_of(const struct slot_index *index, const char *name)
{
	return hash_text(name, strlen(name)) & index->mask;
}

static struct slot_index *make_index(const struct object *object)
{
	struct relocations table = relocations_of(object, DT_JMPREL, DT_PLTRELSZ);
	size_t mask = 1;

	while (mask < 2 * table.count)
		mask = 2 * mask + 1;

	struct slot_index *index = memory_inherited(sizeof *index + (mask + 1) * sizeof *index->entries);

	if (!index)
		return NULL;
	index->mask = mask;
	for (size_t i = 0; i < table.count; i++) {
		if (ELF64_R_TYPE(table.at[i].r_info) != ARCH_RELOC_JUMP_SLOT)
			continue;

		size_t at = home_of(index, relocation_name(object, &table.at[i]));

		while (index->entries[at])
			at = (at + 1) & mask;
		index->entries[at] = (uint32_t)i + 1;
	}
	return index;
}

/* NULL also if two slots ask for different versions of NAME: the loader does not say which it has bound. */
static uint64_t *find_slot(const struct object *object, const struct slot_index *index, const char *name)
{
	struct relocations table = relocations_of(object, DT_JMPREL, DT_PLTRELSZ);
	uint64_t *slot = NULL;

	for (size_t at = home_of(index, name); index->entries[at]; at = (at + 1) & index->mask) {
		size_t i = index->entries[at] - 1;

		if (i >= table.count || strcmp(relocation_name(object, &table.at[i]), name) != 0)
			continue;
		if (slot)
			return NULL;
		slot = (uint64_t *)(object->bias + table.at[i].r_offset);
	}
	return slot;
}

void old_loader_bind(struct object *caller, const char *name, uintptr_t target)
{
	if (!caller->old_loader)
		caller->old_loader = make_index(caller);

	uint64_t *slot = caller->old_loader ? find_slot(caller, caller->old_loader, name) : NULL;

	/* A slot that no longer leads to the caller's own PLT has been redirected by the program. */
	if (slot && range_holds(caller->code, *slot))
		old_loader_store(caller, slot, target);
}
