#include "libprof/elf/lines.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <string.h>

#include "libprof/elf/demangle.h"
#include "libprof/elf/elf-parts.h"
#include "libprof/model/store.h"
#include "libprof/util/hex.h"
#include "libprof/util/memory.h"
#include "libprof/util/numbers.h"

enum {
	NESTING_MAX = 256,
};

/* Code that a unit or a function covers. */
struct range {
	uint64_t start, end;
	Dwarf_Die die;
};

struct ranges {
	struct range *at;
	size_t count;
};

struct line_reader {
	const char *path;
	bool bad_zstd, lacks_split_unit;
	Dwarf *dwarf, *shared; /* the second is dwz's file, if libdw did not find it */
	struct elf_image shared_image;
	/* Not .debug_aranges, which clang leaves out. */
	struct ranges units;
	struct ranges *functions; /* by unit, listed on first use */
	uint32_t listed_units;
	struct index_map unit_index, chain_index;
	const struct prof_inlined **chains;
	uint32_t chain_count;
};

static void add_ranges(struct ranges *ranges, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;

	/* Code that the linker discarded is left at address 0. */
	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
		if (start && end > start)
			*PROF_APPEND(ranges->at, ranges->count) = (struct range){ start, end, *die };
}

static int compare_ranges(const void *left, const void *right)
{
	return u64_compare(((const struct range *)left)->start, ((const struct range *)right)->start);
}

static void sort_ranges(struct ranges *ranges)
{
	if (ranges->count)
		qsort(ranges->at, ranges->count, sizeof *ranges->at, compare_ranges);
}

static int compare_address(const void *key, const void *item)
{
	const struct range *range = item;
	uint64_t address = *(const uint64_t *)key;

	return address < range->start ? -1 : address >= range->end;
}

static Dwarf_Die *find_die(const struct ranges *ranges, uint64_t address)
{
	struct range *range =
	        ranges->count ? bsearch(&address, ranges->at, ranges->count, sizeof *range, compare_address)
	                      : NULL;

	return range ? &range->die : NULL;
}

static void open_shared_data(struct line_reader *reader, const struct prof_search *search)
{
	char build_id[2 * SP_BUILD_ID_MAX + 1];
	const char *name;
	const void *bytes;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(reader->dwarf, &name, &bytes);

	if (size <= 0 || size > SP_BUILD_ID_MAX || dwarf_getalt(reader->dwarf))
		return;
	hex_encode(build_id, bytes, (size_t)size);

	const char *slash = strrchr(name, '/');
	struct prof_library wanted = { .path = name, .build_id = build_id };
	AUTO_FREE char *path = debug_file_find(&wanted, slash ? slash + 1 : name, 0, search);

	if (path && elf_image_open(&reader->shared_image, path))
		reader->shared = elf_image_dwarf(&reader->shared_image);
	if (reader->shared)
		dwarf_setalt(reader->dwarf, reader->shared);
}

struct line_reader *lines_open(struct elf_file *file)
{
	struct elf_image *image = elf_file_debug(file) ? &file->debug : &file->main;
	Dwarf *dwarf = elf_image_dwarf(image);
	Dwarf_Die unit;

	if (!dwarf && !image->bad_zstd)
		return NULL;

	struct line_reader *reader = prof_alloc(1, sizeof *reader);

	reader->path = file->facts.path;
	reader->bad_zstd = image->bad_zstd;
	reader->dwarf = dwarf;
	if (!dwarf)
		return reader;
	open_shared_data(reader, file->search);
	for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit, NULL) == 0;)
		if (unit.addr)
			add_ranges(&reader->units, &unit);
	sort_ranges(&reader->units);
	return reader;
}

void lines_close(struct line_reader *reader)
{
	if (!reader)
		return;
	for (uint32_t i = 0; i < reader->listed_units; i++)
		free(reader->functions[i].at);
	free(reader->functions);
	free(reader->units.at);
	free(reader->chains);
	index_map_free(&reader->unit_index);
	index_map_free(&reader->chain_index);
	dwarf_end(reader->dwarf);
	dwarf_end(reader->shared);
	elf_image_close(&reader->shared_image);
	free(reader);
}

static const char *source_path(struct profile *p, Dwarf_Die *unit, const char *name)
{
	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));

	if (!name)
		return NULL;
	if (name[0] == '/' || !folder || folder[0] != '/')
		return prof_intern(p, name);
	return prof_intern_format(p, "%s/%s", folder, strncmp(name, "./", 2) == 0 ? name + 2 : name);
}

void lines_find(struct line_reader *reader, struct profile *p, uint64_t address, struct prof_line *line)
{
	Dwarf_Die *unit = find_die(&reader->units, address);
	Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, address) : NULL;
	int number = 0;

	if (reader->bad_zstd)
		prof_warn(p,
		          "%s has debug sections, compressed with zstd, that cannot be unpacked, so source "
		          "lines are missing; build or install it again",
		          reader->path);
	line->file = NULL;
	line->line = 0;
	if (row && dwarf_lineno(row, &number) == 0 && number > 0) {
		line->file = source_path(p, unit, dwarf_linesrc(row, NULL, NULL));
		line->line = (uint32_t)number;
	}
}

static int list_function(Dwarf_Die *function, void *ranges)
{
	add_ranges(ranges, function);
	return DWARF_CB_OK;
}

/* With -gsplit-dwarf a unit is a skeleton that has only the lines. Its functions are in a file of their own.
 */
static void list_functions(struct line_reader *reader, struct profile *p, Dwarf_Die *unit,
                           struct ranges *functions)
{
	Dwarf_Attribute attribute;
	const char *split_name =
	        dwarf_formstring(dwarf_attr(unit, DW_AT_dwo_name, &attribute)
	                                 ?: dwarf_attr(unit, DW_AT_GNU_dwo_name, &attribute));
	Dwarf_Die split = { 0 };

	if (split_name)
		dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
	if (split_name && !split.addr && !reader->lacks_split_unit) {
		reader->lacks_split_unit = true;
		prof_warn(p,
		          "%s was built with -gsplit-dwarf, and %s is missing, of another build or "
		          "unreadable, so inlined functions are not shown; put the .dwo files back, or build "
		          "it without that flag",
		          reader->path, source_path(p, unit, split_name));
	}
	dwarf_getfuncs(split.addr ? &split : unit, list_function, functions, 0);
	sort_ranges(functions);
}

static Dwarf_Die *find_function(struct line_reader *reader, struct profile *p, Dwarf_Die *unit,
                                uint64_t address)
{
	uint32_t index =
	        index_map_intern(&reader->unit_index, dwarf_dieoffset(unit), 0, reader->listed_units);

	if (index == reader->listed_units)
		list_functions(reader, p, unit, PROF_APPEND(reader->functions, reader->listed_units));
	return find_die(&reader->functions[index], address);
}

/* Finds the inlined call inside SCOPE that covers ADDRESS. gcc may give a block narrower bounds than what it
 * holds, so blocks are entered whatever theirs are. */
static bool find_inlined_call(Dwarf_Die *scope, uint64_t address, int depth, Dwarf_Die *call)
{
	Dwarf_Die child;

	for (int end = dwarf_child(scope, &child); !end && depth < NESTING_MAX;
	     end = dwarf_siblingof(&child, &child)) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&child, address) > 0) {
			*call = child;
			return true;
		}
		if (tag == DW_TAG_lexical_block && find_inlined_call(&child, address, depth + 1, call))
			return true;
	}
	return false;
}

static const char *name_of(struct profile *p, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	const char *symbol = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
	AUTO_FREE char *brief = symbol ? demangle_short(symbol) : NULL;

	return prof_intern(p, brief && strcmp(brief, symbol) != 0 ? brief : dwarf_diename(die) ?: "?");
}

static struct prof_inlined describe_call(struct profile *p, Dwarf_Die *unit, Dwarf_Die *call)
{
	struct prof_inlined inlined = { .name = name_of(p, call) };
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word number;

	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &number) == 0)
		inlined.call_line = (uint32_t)number;
	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &number) == 0 &&
	    dwarf_getsrcfiles(unit, &files, NULL) == 0)
		inlined.call_file = source_path(p, unit, dwarf_filesrc(files, number, NULL, NULL));
	return inlined;
}

void lines_find_inlined(struct line_reader *reader, struct profile *p, uint64_t address,
                        struct prof_line *line)
{
	Dwarf_Die *unit = find_die(&reader->units, address);
	Dwarf_Die *scope = unit ? find_function(reader, p, unit, address) : NULL;
	Dwarf_Die calls[NESTING_MAX];
	uint32_t count = 0;

	while (scope && count < NESTING_MAX && find_inlined_call(scope, address, 0, &calls[count]))
		scope = &calls[count++];
	if (!count)
		return;

	/* The innermost call determines those around it. Its offset would be unique only within one .dwo
	 * file. */
	uint32_t index = index_map_intern(&reader->chain_index, (uintptr_t)calls[count - 1].addr, count,
	                                  reader->chain_count);

	if (index == reader->chain_count) {
		struct prof_inlined *chain = pool_alloc(&p->store->pool, count, sizeof *chain);

		for (uint32_t i = 0; i < count; i++)
			chain[i] = describe_call(p, unit, &calls[count - 1 - i]);
		*PROF_APPEND(reader->chains, reader->chain_count) = chain;
	}
	line->inlined = reader->chains[index];
	line->inlined_count = count;
}
