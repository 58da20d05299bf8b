/* src/glibc/relocations.h: an object's relocations, for the work-arounds that foresee or redo them. */
#ifndef SRC_GLIBC_RELOCATIONS_H
#define SRC_GLIBC_RELOCATIONS_H

#include "src/objects/object.h"
#include "src/objects/symbols.h"

struct relocations {
	const Elf64_Rela *at;
	size_t count;
};

/* ADDRESS and SIZE are the tags of a table: DT_RELA and DT_RELASZ, or DT_JMPREL and DT_PLTRELSZ. */
static inline struct relocations relocations_of(const struct object *object, Elf64_Sxword address,
                                                Elf64_Sxword size)
{
	const Elf64_Rela *at = object->dynamic_symbols.symbols ? object_pointer(object, address) : NULL;

	return (struct relocations){ at, at ? object_value(object, size) / sizeof *at : 0 };
}

static inline const Elf64_Sym *relocation_symbol(const struct object *object, const Elf64_Rela *relocation)
{
	return &object->dynamic_symbols.symbols[ELF64_R_SYM(relocation->r_info)];
}

static inline const char *relocation_name(const struct object *object, const Elf64_Rela *relocation)
{
	return symbol_name(&object->dynamic_symbols, relocation_symbol(object, relocation));
}

/* The loader reads an object's dynamic entries through these pointers, by tag. Check one before using them.
 */
static inline Elf64_Dyn **loader_entries_of(const struct object *object)
{
	/* How its own link map has always begun. */
	struct private_map {
		struct link_map map;
		void *real, *namespace, *names;
		Elf64_Dyn *entries[DT_PREINIT_ARRAYSZ + 1];
	};

	return ((struct private_map *)object->map)->entries;
}

/* Before OBJECT is relocated, and only once: has the loader carry out one more relocation, for the sake of
 * its side effect. */
bool relocation_lend(const struct object *object, unsigned type, uintptr_t addend);

#endif
