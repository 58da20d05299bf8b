/* Merges symbol tables, PLT entries and FDEs into one list of functions. */
#include <lzma.h>
#include <stdlib.h>
#include <string.h>

#include "libprof/elf/elf-parts.h"
#include "libprof/shared/eh-frame.h"
#include "libprof/shared/symbol-rank.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	MINI_DEBUG_FIRST_SIZE = 1 << 20,
	MINI_DEBUG_SIZE_MAX = 1 << 29,
};

/* Assembly often leaves out a symbol's type. Local ones without it are mere labels, or mapping symbols. */
static bool is_function(const GElf_Sym *symbol, const GElf_Shdr *section)
{
	int type = GELF_ST_TYPE(symbol->st_info);

	if (!(section->sh_flags & SHF_EXECINSTR) || symbol->st_value - section->sh_addr >= section->sh_size)
		return false;
	return type == STT_FUNC || type == STT_GNU_IFUNC ||
	       (type == STT_NOTYPE && GELF_ST_BIND(symbol->st_info) != STB_LOCAL);
}

static void add_table(Elf *elf, Elf_Scn *table, const GElf_Shdr *header, struct elf_symbols *symbols)
{
	Elf_Data *data = elf_getdata(table, NULL);
	GElf_Shdr section;
	Elf_Data *versions = header->sh_type == SHT_DYNSYM
	                             ? elf_getdata(elf_section_named(elf, ".gnu.version", &section), NULL)
	                             : NULL;
	GElf_Sym symbol;
	GElf_Versym version;

	for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);

		if (!name || !name[0] || symbol.st_shndx >= SHN_LORESERVE ||
		    !gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &section) ||
		    !is_function(&symbol, &section))
			continue;
		*PROF_APPEND(symbols->at, symbols->count) = (struct elf_symbol){
			.address = symbol.st_value,
			.size = symbol.st_size,
			.limit = u64_sum(section.sh_addr, section.sh_size),
			.name = name,
			.flags = header->sh_type == SHT_DYNSYM ? SP_FUNCTION_EXPORTED : 0,
			.binding = GELF_ST_BIND(symbol.st_info),
			.outdated = versions && gelf_getversym(versions, i, &version) &&
			            (version & SYMBOL_VERSION_HIDDEN),
		};
	}
}

/* Returns whether ELF, which may be NULL, has a table of TYPE. */
static bool add_tables(Elf *elf, uint32_t type, struct elf_symbols *symbols)
{
	GElf_Shdr header;
	bool found = false;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_type == type) {
			add_table(elf, section, &header, symbols);
			found = true;
		}
	}
	return found;
}

/* MiniDebugInfo is a small ELF file with a symbol table, compressed into a section. */
static char *unpack_mini_debug(Elf *elf, size_t *size)
{
	GElf_Shdr header;
	Elf_Data *data = elf_rawdata(elf_section_named(elf, ".gnu_debugdata", &header), NULL);

	for (size_t room = MINI_DEBUG_FIRST_SIZE; data && room <= MINI_DEBUG_SIZE_MAX; room *= 8) {
		uint8_t *bytes = prof_alloc(room, 1);
		uint64_t memory_limit = MINI_DEBUG_SIZE_MAX;
		size_t taken = 0;

		*size = 0;

		lzma_ret result = lzma_stream_buffer_decode(&memory_limit, 0, NULL, data->d_buf, &taken,
		                                            data->d_size, bytes, size, room);

		if (result == LZMA_OK)
			return (char *)bytes;
		free(bytes);
		if (result != LZMA_BUF_ERROR)
			break;
	}
	return NULL;
}

static bool add_mini_debug(struct elf_file *file, struct elf_symbols *symbols)
{
	size_t size, first = symbols->count;
	AUTO_FREE char *bytes = unpack_mini_debug(file->main.elf, &size);
	Elf *elf = bytes ? elf_memory(bytes, size) : NULL;
	bool found = add_tables(elf, SHT_SYMTAB, symbols);

	for (size_t i = first; i < symbols->count; i++)
		symbols->at[i].name =
		        pool_intern(&file->pool, symbols->at[i].name, strlen(symbols->at[i].name));
	elf_end(elf);
	return found;
}

/* Finds .eh_frame_hdr and the loaded segment that holds it. */
static bool find_unwind_data(Elf *elf, GElf_Phdr *table, GElf_Phdr *segment)
{
	int i = 0;

	do
		if (!gelf_getphdr(elf, i++, table))
			return false;
	while (table->p_type != PT_GNU_EH_FRAME);
	for (i = 0; gelf_getphdr(elf, i, segment); i++)
		if (segment->p_type == PT_LOAD && table->p_vaddr - segment->p_vaddr < segment->p_filesz)
			return true;
	return false;
}

static void add_fdes(const struct elf_file *file, struct elf_symbols *symbols)
{
	GElf_Phdr table, segment;
	struct eh_frame frame;
	struct eh_fde fde;
	size_t size;
	const char *bytes = elf_rawfile(file->main.elf, &size);

	if (!bytes || file->facts.address_size != 8 || file->facts.big_endian ||
	    !find_unwind_data(file->main.elf, &table, &segment) || segment.p_offset > size ||
	    segment.p_filesz > size - segment.p_offset)
		return;

	const char *start = bytes + segment.p_offset;

	eh_frame_open(&frame, start + (table.p_vaddr - segment.p_vaddr), start, start + segment.p_filesz);
	for (size_t i = 0; i < frame.count; i++)
		if (eh_frame_fde_at(&frame, i, &fde) && fde.end > fde.start)
			*PROF_APPEND(symbols->at, symbols->count) = (struct elf_symbol){
				.address = fde.start - (uintptr_t)start + segment.p_vaddr,
				.size = fde.end - fde.start,
			};
}

static unsigned rank_of(const struct elf_symbol *symbol)
{
	return symbol_rank(symbol->name, symbol->binding, symbol->flags & SP_FUNCTION_EXPORTED,
	                   symbol->outdated);
}

static int compare_symbols(const void *left, const void *right)
{
	const struct elf_symbol *a = left, *b = right;

	if (a->address != b->address)
		return u64_compare(a->address, b->address);
	if (!a->name || !b->name)
		return !a->name - !b->name;
	return u64_compare(rank_of(a), rank_of(b)) ?: strcmp(a->name, b->name);
}

static const char *without_version(struct elf_file *file, const struct elf_symbol *symbol)
{
	const char *at = symbol->flags & SP_FUNCTION_PLT ? NULL : strchr(symbol->name, '@');

	return at ? pool_intern(&file->pool, symbol->name, (size_t)(at - symbol->name)) : symbol->name;
}

/* GROUP is COUNT symbols of one address, best first. */
static void add_function(struct elf_file *file, const struct elf_symbol *group, size_t count)
{
	struct elf_function *last = file->function_count ? &file->functions[file->function_count - 1] : NULL;
	uint64_t room = last ? group->address - last->address : 0, size = 0;

	/* A symbol may have several FDEs, and a label may lie inside a function. */
	if (last && room < last->size && last->name_count && !(group->name && group->size))
		return;
	if (last && room < last->size)
		last->size = (uint32_t)room;

	const char **names = pool_alloc(&file->pool, count, sizeof *names);
	struct elf_function f = { .address = group->address, .names = names };

	for (size_t i = 0; i < count; i++) {
		const char *name = group[i].name ? without_version(file, &group[i]) : NULL;

		if (name || !size)
			size = u64_max(size, group[i].size);
		f.flags |= group[i].flags;
		if (name && (!f.name_count || strcmp(name, names[0]) != 0))
			names[f.name_count++] = name;
	}
	f.size = (uint32_t)u64_min(size ? size : u64_sub(group->limit, group->address), UINT32_MAX);
	*PROF_APPEND(file->functions, file->function_count) = f;
}

static void merge_symbols(struct elf_file *file, struct elf_symbols *symbols)
{
	if (symbols->count)
		qsort(symbols->at, symbols->count, sizeof *symbols->at, compare_symbols);
	for (size_t first = 0, end = 0; first < symbols->count; first = end) {
		struct elf_symbol *group = &symbols->at[first];

		while (end < symbols->count && symbols->at[end].address == group->address)
			end++;
		if (end < symbols->count)
			group->limit = u64_min(group->limit, symbols->at[end].address);
		add_function(file, group, end - first);
	}
}

const struct elf_function *elf_file_functions(struct elf_file *file, size_t *count)
{
	struct elf_symbols symbols = { 0 };

	if (!file->functions_read) {
		file->functions_read = true;
		add_tables(file->main.elf, SHT_DYNSYM, &symbols);
		file->has_symbol_table = add_tables(file->main.elf, SHT_SYMTAB, &symbols);
		file->has_symbol_table |= add_tables(elf_file_debug(file), SHT_SYMTAB, &symbols);
		file->has_symbol_table = file->has_symbol_table || add_mini_debug(file, &symbols);
		elf_add_plt_entries(file, &symbols);
		add_fdes(file, &symbols);
		merge_symbols(file, &symbols);
		free(symbols.at);
		elf_name_indirect_entries(file);
	}
	*count = file->function_count;
	return file->functions;
}

static int compare_address(const void *key, const void *item)
{
	const struct elf_function *f = item;
	uint64_t address = *(const uint64_t *)key;

	return address < f->address ? -1 : address - f->address >= f->size;
}

const struct elf_function *elf_file_function_at(struct elf_file *file, uint64_t address)
{
	size_t count;
	const struct elf_function *functions = elf_file_functions(file, &count);

	return count ? bsearch(&address, functions, count, sizeof *functions, compare_address) : NULL;
}

bool elf_file_has_symbol_table(struct elf_file *file)
{
	size_t count;

	elf_file_functions(file, &count);
	return file->has_symbol_table;
}
