/* Names for PLT entries, which no symbol table has. libbfd could give them, but only for its own CPU, and its
 * soname changes with each release of binutils. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "libprof/elf/elf-parts.h"
#include "libprof/util/cursor.h"
#include "libprof/util/index-map.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

/* Stands for the name of an entry whose slot an IFUNC fills, before the resolver's address. */
#define INDIRECT_PREFIX "*ABS*+"

enum {
	ENTRY_SIZE = 16,
	X86_ENTRY_ALIGN = 8,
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

/* The name of the function in a slot of the GOT. */
static const char *target_name(Elf *elf, const GElf_Rela *relocation)
{
	GElf_Shdr table;
	GElf_Sym symbol;
	Elf_Data *dynamic = elf_getdata(elf_section_named(elf, ".dynsym", &table), NULL);
	const char *name = dynamic && gelf_getsym(dynamic, (int)GELF_R_SYM(relocation->r_info), &symbol)
	                           ? elf_strptr(elf, table.sh_link, symbol.st_name)
	                           : NULL;

	return name && name[0] ? name : NULL;
}

struct got_slots {
	GElf_Rela *at;
	uint32_t count;
	struct index_map by_address;
};

static bool read_relocation(Elf_Data *data, int i, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (data->d_type == ELF_T_RELA)
		return gelf_getrela(data, i, relocation);
	if (!gelf_getrel(data, i, &plain))
		return false;
	*relocation = (GElf_Rela){ plain.r_offset, plain.r_info, 0 };
	return true;
}

static void find_got_slots(Elf *elf, struct got_slots *slots)
{
	static const char *const sections[] = { ".rela.plt", ".rela.dyn", ".rel.plt", ".rel.dyn" };
	GElf_Shdr header;
	GElf_Rela relocation;

	for (size_t s = 0; s < ARRAY_SIZE(sections); s++) {
		Elf_Data *data = elf_getdata(elf_section_named(elf, sections[s], &header), NULL);

		for (int i = 0; data && read_relocation(data, i, &relocation); i++) {
			unsigned type = GELF_R_TYPE(relocation.r_info);

			/* The first two have the same numbers on i386. */
			if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT &&
			    type != R_X86_64_IRELATIVE && type != R_386_IRELATIVE)
				continue;
			if (index_map_intern(&slots->by_address, relocation.r_offset, 0, slots->count) ==
			    slots->count)
				*PROF_APPEND(slots->at, slots->count) = relocation;
		}
	}
}

static bool skip_bytes(struct cursor *c, const char *bytes)
{
	return c->left >= strlen(bytes) && memcmp(c->at, bytes, strlen(bytes)) == 0 &&
	       cursor_take(c, 1, strlen(bytes));
}

/* The slot that the entry in CODE jumps through, or 0 if it is no entry. CODE ends at the address END. */
static uint64_t x86_slot_of(const struct elf_file *file, struct cursor code, uint64_t end, uint64_t got)
{
	if (!skip_bytes(&code, "\xf3\x0f\x1e\xfa")) /* endbr64 */
		skip_bytes(&code, "\xf3\x0f\x1e\xfb");
	if (skip_bytes(&code, "\x41\xbb")) /* mold: mov $index, %r11d */
		cursor_number(&code, 4);
	skip_bytes(&code, "\xf2"); /* bnd */

	bool from_got = skip_bytes(&code, "\xff\xa3"); /* jmp *offset(%ebx) */

	if (!from_got && !skip_bytes(&code, "\xff\x25"))
		return 0;

	uint64_t offset = (uint64_t)(int32_t)cursor_number(&code, 4);

	if (code.overrun)
		return 0;
	return file->facts.machine == EM_X86_64 ? end - code.left + offset
	                                        : (uint32_t)((from_got ? got : 0) + offset);
}

static void add_x86_section(struct elf_file *file, const char *section, const struct got_slots *slots,
                            struct elf_symbols *symbols)
{
	Elf *elf = file->main.elf;
	GElf_Shdr plt, got;
	Elf_Data *data = elf_getdata(elf_section_named(elf, section, &plt), NULL);

	if (!elf_section_named(elf, ".got.plt", &got) && !elf_section_named(elf, ".got", &got))
		return;
	for (size_t at = 0; data && data->d_buf && at < data->d_size; at += X86_ENTRY_ALIGN) {
		struct cursor code = { .at = (const uint8_t *)data->d_buf + at, .left = data->d_size - at };
		uint64_t slot = x86_slot_of(file, code, plt.sh_addr + data->d_size, got.sh_addr);
		uint32_t index = index_map_find(&slots->by_address, slot, 0);

		if (!slot || index == UINT32_MAX)
			continue;

		const char *target = target_name(elf, &slots->at[index]);
		AUTO_FREE char *name =
		        target ? prof_format("%s@plt", target)
		               : prof_format(INDIRECT_PREFIX "%" PRIx64, slots->at[index].r_addend);

		add_entry(file, symbols, name, plt.sh_addr + at, u64_min(code.left, ENTRY_SIZE));
	}
}

/* Linkers differ in how they order entries, so each is known by the slot that it jumps through. */
static void add_x86_entries(struct elf_file *file, struct elf_symbols *symbols)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	struct got_slots slots = { 0 };

	find_got_slots(file->main.elf, &slots);
	for (size_t i = 0; slots.count && i < ARRAY_SIZE(sections); i++)
		add_x86_section(file, sections[i], &slots, symbols);
	index_map_free(&slots.by_address);
	free(slots.at);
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

/* Here the entries follow the order of the relocations. */
static void add_arm64_entries(struct elf_file *file, struct elf_symbols *symbols)
{
	Elf *elf = file->main.elf;
	GElf_Shdr plt, header;
	Elf_Data *relocations = elf_getdata(elf_section_named(elf, ".rela.plt", &header), NULL);
	GElf_Rela relocation;
	int count = 0;

	if (!relocations || !elf_section_named(elf, ".plt", &plt))
		return;
	while (is_arm64_slot(relocations, count, &relocation))
		count++;

	uint64_t size = arm64_entry_size(plt.sh_size, (uint64_t)count);

	for (int i = 0; size && is_arm64_slot(relocations, i, &relocation); i++) {
		const char *target = target_name(elf, &relocation);

		if (target) {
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
	else if (file->facts.machine == EM_X86_64 || file->facts.machine == EM_386)
		add_x86_entries(file, symbols);
}

void elf_name_indirect_entries(struct elf_file *file)
{
	static const char prefix[] = INDIRECT_PREFIX;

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
