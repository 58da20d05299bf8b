/* Names for PLT entries, which no symbol table has. */

/* bfd.h wants to be part of a package. */
#ifndef PACKAGE
#define PACKAGE "soprof"
#endif

#include <bfd.h>
#include <stdlib.h>
#include <string.h>

#include "libprof/elf/elf-parts.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	ENTRY_SIZE = 16,
	ARM64_GUARDED_ENTRY_SIZE = 24, /* with BTI or pointer authentication */
	ARM64_HEADER_SIZE = 32,        /* and that of the TLS descriptor stub at the end */
};

static void add_entry(struct elf_file *file, struct elf_symbols *symbols, const char *name, uint64_t address,
                      uint64_t size)
{
	*PROF_APPEND(symbols->at, symbols->count) = (struct elf_symbol){
		.address = address,
		.size = size,
		.name = pool_intern(&file->pool, name, strlen(name)),
		.flags = SP_FUNCTION_PLT,
	};
}

static void add_synthetic(struct elf_file *file, bfd *binary, struct elf_symbols *symbols)
{
	long room = bfd_get_dynamic_symtab_upper_bound(binary);

	if (room <= 0 || (uint64_t)room > file->facts.file_size)
		return;

	AUTO_FREE asymbol **dynamic = prof_alloc((size_t)room, 1);
	AUTO_FREE asymbol *entries = NULL;
	long dynamic_count = bfd_canonicalize_dynamic_symtab(binary, dynamic);
	long count = dynamic_count > 0
	                     ? bfd_get_synthetic_symtab(binary, 0, NULL, dynamic_count, dynamic, &entries)
	                     : 0;

	for (long i = 0; i < count; i++) {
		uint64_t left = u64_sub(bfd_section_size(entries[i].section), entries[i].value);

		add_entry(file, symbols, entries[i].name, bfd_asymbol_value(&entries[i]),
		          u64_min(left, ENTRY_SIZE));
	}
}

static void keep_quiet(const char *format, va_list arguments)
{
	(void)format;
	(void)arguments;
}

static void add_by_bfd(struct elf_file *file, struct elf_symbols *symbols)
{
	bfd_init();
	bfd_set_error_handler(keep_quiet);

	bfd *binary = bfd_openr(file->facts.path, NULL);

	if (!binary)
		return;
	if (bfd_check_format(binary, bfd_object))
		add_synthetic(file, binary, symbols);
	bfd_close(binary);
}

static bool is_arm64_slot(Elf_Data *relocations, int i, GElf_Rela *relocation)
{
	return gelf_getrela(relocations, i, relocation) &&
	       GELF_R_TYPE(relocation->r_info) != R_AARCH64_TLSDESC;
}

static uint64_t arm64_entry_size(uint64_t plt_size, uint64_t count)
{
	static const uint64_t sizes[] = { ENTRY_SIZE, ARM64_GUARDED_ENTRY_SIZE };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		uint64_t rest = plt_size - ARM64_HEADER_SIZE - count * sizes[i];

		if (rest == 0 || rest == ARM64_HEADER_SIZE)
			return sizes[i];
	}
	return 0;
}

/* A libbfd that was built for another CPU finds nothing. Here the entries follow the order of the
 * relocations. */
static void add_arm64_entries(struct elf_file *file, struct elf_symbols *symbols)
{
	Elf *elf = file->main.elf;
	GElf_Shdr plt, header, table;
	Elf_Data *relocations = elf_getdata(elf_section_named(elf, ".rela.plt", &header), NULL);
	Elf_Data *dynamic = elf_getdata(elf_section_named(elf, ".dynsym", &table), NULL);
	GElf_Rela relocation;
	GElf_Sym symbol;
	int count = 0;

	if (!relocations || !dynamic || !elf_section_named(elf, ".plt", &plt))
		return;
	while (is_arm64_slot(relocations, count, &relocation))
		count++;

	uint64_t size = arm64_entry_size(plt.sh_size, (uint64_t)count);

	for (int i = 0; size && is_arm64_slot(relocations, i, &relocation); i++) {
		const char *target = gelf_getsym(dynamic, (int)GELF_R_SYM(relocation.r_info), &symbol)
		                             ? elf_strptr(elf, table.sh_link, symbol.st_name)
		                             : NULL;

		if (target && target[0]) {
			AUTO_FREE char *name = prof_format("%s@plt", target);

			add_entry(file, symbols, name, plt.sh_addr + ARM64_HEADER_SIZE + (uint64_t)i * size,
			          size);
		}
	}
}

void elf_add_plt_entries(struct elf_file *file, struct elf_symbols *symbols)
{
	if (file->facts.machine == EM_AARCH64)
		add_arm64_entries(file, symbols);
	else
		add_by_bfd(file, symbols);
}

void elf_name_indirect_entries(struct elf_file *file)
{
	static const char prefix[] = "*ABS*+";

	for (size_t i = 0; i < file->function_count; i++) {
		struct elf_function *entry = &file->functions[i];

		if (!(entry->flags & SP_FUNCTION_PLT) ||
		    strncmp(entry->names[0], prefix, strlen(prefix)) != 0)
			continue;

		const struct elf_function *resolver =
		        elf_file_function_at(file, strtoull(entry->names[0] + strlen(prefix), NULL, 16));

		entry->name_count = resolver && resolver->name_count;
		if (!entry->name_count)
			continue;

		AUTO_FREE char *name = prof_format("%s@plt", resolver->names[0]);
		const char **names = pool_alloc(&file->pool, 1, sizeof *names);

		names[0] = pool_intern(&file->pool, name, strlen(name));
		entry->names = names;
	}
}
