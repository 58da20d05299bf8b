#include "src/glibc/relocations.h"

#include "src/base/memory.h"
#include "src/base/string.h"

/* The object's own dynamic section stays as it is. */
bool relocation_lend(const struct object *object, unsigned type, uintptr_t addend)
{
	struct relocations table = relocations_of(object, DT_RELA, DT_RELASZ);
	Elf64_Dyn **entries = loader_entries_of(object);
	size_t size = (table.count + 1) * sizeof *table.at;
	struct {
		Elf64_Dyn start, size;
		uint64_t result;
		Elf64_Rela table[];
	} *lent = NULL;

	if (table.count && entries[DT_RELA] == object_entry(object, DT_RELA))
		lent = memory_inherited(sizeof *lent + size);
	if (!lent)
		return false;
	memcpy(lent->table, table.at, size - sizeof *table.at);
	lent->table[table.count] = (Elf64_Rela){ .r_offset = (uintptr_t)&lent->result - object->bias,
		                                 .r_info = ELF64_R_INFO(0, type),
		                                 .r_addend = (Elf64_Sxword)addend };
	lent->start = *entries[DT_RELA];
	lent->start.d_un.d_ptr += (uintptr_t)lent->table - (uintptr_t)table.at;
	lent->size = (Elf64_Dyn){ DT_RELASZ, { size } };
	entries[DT_RELA] = &lent->start;
	entries[DT_RELASZ] = &lent->size;
	return true;
}
