/* src/objects/symbols.h: an object's function symbols, by name and by address. Safe in a signal handler. */
#ifndef SRC_OBJECTS_SYMBOLS_H
#define SRC_OBJECTS_SYMBOLS_H

#include "src/objects/object.h"

/* The number of entries in .dynsym. */
size_t symbol_count(struct object *object);

/* Never NULL. A name from .symtab may end in @VERSION. */
const char *symbol_name(const struct symbol_table *table, const Elf64_Sym *symbol);

static inline bool symbol_is_function(const Elf64_Sym *symbol)
{
	return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
	       symbol->st_shndx != SHN_ABS;
}

/* Any definition of NAME in .dynsym, of any type and version; NULL if there is none. */
const Elf64_Sym *symbol_find(struct object *object, const char *name);

/* Goes through the functions that start at an address: those of .dynsym, then those of .symtab. */
struct symbol_search {
	struct object *object;
	uintptr_t address;
	struct symbol_table *table; /* where the last result came from; starts as NULL */
	size_t position;
};

const Elf64_Sym *symbol_next(struct symbol_search *search);

/* A function whose size reaches over ADDRESS, or NULL. */
const Elf64_Sym *symbol_covering(struct object *object, uintptr_t address);

#endif
