#include "src/objects/functions.h"

#include "libprof/shared/symbol-rank.h"
#include "src/base/memory.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/objects/objects.h"
#include "src/objects/symbols.h"
#include "src/store/store.h"

enum {
	NAMES_MAX = 32 << 10, /* bytes for one function: a linker may fold thousands into one */
	POINTS_MAX = 1 << 18,
	CODE_PER_MAP = 8192, /* one deep map would cost a cache miss for each level */
};

struct function_maps {
	size_t count;
	struct trie *by_address[];
};

struct library {
	struct trie node;
	sp_ref ref;
	struct function_maps *functions;
};

static struct {
	struct trie *libraries;
	struct function *generated;
	unsigned point_count;
} * known;

bool functions_start(void)
{
	known = memory_per_process(sizeof *known);
	return known;
}

static struct library *library_of(struct object *object)
{
	struct library *library = trie_find(&known->libraries, (uintptr_t)object, 0);

	if (library)
		return library;
	if (!(library = memory_per_process(sizeof *library)))
		return NULL;
	size_t name_size = strlen(object->name) + 1, path_size = strlen(object->path) + 1;
	struct sp_library *record =
	        store_add(sizeof *record + name_size + path_size, SP_LOST_RECORDS, &library->ref);

	if (!record)
		return NULL;
	record->code_start = object->code.start - object->bias;
	record->code_end = object->code.end - object->bias;
	record->file_size = object->file_size;
	record->file_mtime = object->file_mtime;
	record->patched = object->patched_count;
	record->build_id_size = (uint32_t)object->build_id_size;
	memcpy(record->build_id, object->build_id, object->build_id_size);
	memcpy(record->names, object->name, name_size);
	memcpy(record->names + name_size, object->path, path_size);
	store_finish(record, SP_LIBRARY, object->flags);
	return trie_add(&known->libraries, &library->node, (uintptr_t)object, 0);
}

sp_ref library_record(struct object *object)
{
	const struct library *library = library_of(object);

	return library ? library->ref : 0;
}

/* NULL if memory is short. */
static struct trie **map_for(struct object *object, uintptr_t address)
{
	struct library *library = library_of(object);
	struct function_maps *maps = library ? LOAD(library->functions) : NULL, *fresh;
	size_t count = excess(object->code.end, object->code.start) / CODE_PER_MAP + 1;

	if (library && !maps && (fresh = memory_per_process(sizeof *fresh + count * sizeof(void *)))) {
		fresh->count = count;
		if (SWAP_IF(library->functions, maps, fresh))
			maps = fresh;
	}
	return maps ? &maps->by_address[address / CODE_PER_MAP % maps->count] : NULL;
}

void libraries_record_all(void)
{
	for (struct object *object = objects; object; object = object->next)
		if (object->state == OBJECT_OPEN)
			library_record(object);
}

static size_t unversioned_length(const char *name)
{
	size_t length = 0;

	while (name[length] && name[length] != '@')
		length++;
	return length;
}

static unsigned rank_of(const struct symbol_search *search, const Elf64_Sym *symbol)
{
	bool exported = search->table == &search->object->dynamic_symbols;
	const uint16_t *versions = exported ? object_pointer(search->object, DT_VERSYM) : NULL;

	return symbol_rank(symbol_name(search->table, symbol), ELF64_ST_BIND(symbol->st_info), exported,
	                   versions && versions[symbol - search->table->symbols] & SYMBOL_VERSION_HIDDEN);
}

struct names {
	const char *best;
	size_t size; /* enough for all */
	bool exported;
};

static struct names choose_names(struct object *object, uintptr_t address, const char *alias)
{
	struct symbol_search search = { .object = object, .address = address };
	struct names names = { alias, alias ? strlen(alias) + 2 : 1, alias };
	unsigned least = alias ? SYMBOL_RANK_LAST_EXPORTED : UINT32_MAX;

	for (const Elf64_Sym *symbol; address && (symbol = symbol_next(&search));) {
		const char *name = symbol_name(search.table, symbol);
		unsigned rank = rank_of(&search, symbol);

		names.exported |= search.table == &object->dynamic_symbols;
		if (!name[0] ||
		    (search.table == &object->file_symbols && names.best && strcmp(name, names.best) == 0))
			continue;
		names.size += strlen(name) + 1;
		if (rank < least || (rank == least && names.best && strcmp(name, names.best) < 0)) {
			least = rank;
			names.best = name;
		}
	}
	names.size = smaller(names.size, NAMES_MAX + (names.best ? strlen(names.best) : 0));
	return names;
}

/* Adds NAME to the USED bytes of LIST unless it is there or does not fit, and returns the new use. */
static size_t add_name(char *list, size_t used, size_t size, const char *name)
{
	size_t length = name ? unversioned_length(name) : 0;

	if (!length || used + length + 2 > size)
		return used;
	for (size_t at = 0; at + length < used; at++)
		if ((!at || !list[at - 1]) && !list[at + length] && memcmp(list + at, name, length) == 0)
			return used;
	memcpy(list + used, name, length);
	return used + length + 1;
}

static bool write_record(struct function *function, enum sp_reason reason, const char *alias)
{
	struct object *object = function->object;
	uintptr_t address = function->address ? object->bias + function->address : 0;
	struct symbol_search search = { .object = object, .address = address };
	struct names names = choose_names(object, address, alias);
	sp_ref library = library_record(object);
	struct sp_function *record =
	        store_add(offsetof(struct sp_function, names) + names.size, SP_LOST_RECORDS, &function->ref);

	if (!record || (function->ref && !library))
		return false;
	size_t used = add_name(record->names, add_name(record->names, 0, names.size, names.best), names.size,
	                       alias);

	for (const Elf64_Sym *symbol; used + 2 < names.size && (symbol = symbol_next(&search));)
		used = add_name(record->names, used, names.size, symbol_name(search.table, symbol));
	record->address = function->address;
	record->size = function->size;
	record->library = library;
	record->reason = reason;
	store_finish(record, SP_FUNCTION,
	             (names.exported ? SP_FUNCTION_EXPORTED : 0) | (address ? 0 : SP_FUNCTION_UNBOUNDED) |
	                     (function->is_point ? SP_FUNCTION_POINT : 0) |
	                     (object_plt_at(object, address) ? SP_FUNCTION_PLT : 0));
	function->record = record;
	return true;
}

/* CODE is empty for the part of the object that has no bounds. */
static struct function *intern(struct object *object, struct address_range code, const struct probe *probe)
{
	uintptr_t address = code.start ? code.start - object->bias : 0;
	struct trie **map = map_for(object, address);
	struct function *function = map ? trie_find(map, (uintptr_t)object, address) : NULL;
	const char *alias = probe && probe->alias ? object->dynamic_symbols.strings + probe->alias : NULL;

	if (function || !map || !(function = memory_per_process(sizeof *function)))
		return function;
	*function = (struct function){ .object = object,
		                       .address = address,
		                       .size = (uint32_t)(code.end - code.start) };

	if (!write_record(function, probe ? probe->reason : object->unpatched_reason, alias))
		return NULL;
	return trie_add(map, &function->node, (uintptr_t)object, address);
}

struct function *function_of_probe(struct object *object, const struct probe *probe)
{
	struct address_range code = { probe->address, probe->address + probe->size };
	struct eh_fde fde;

	if (!probe->recorded)
		((struct probe *)probe)->recorded = true;
	object->recorded_in = store_header();
	if (!probe->size) {
		const Elf64_Sym *symbol =
		        symbol_next(&(struct symbol_search){ .object = object, .address = code.start });

		if (symbol && symbol->st_size)
			code.end += symbol->st_size;
		else if (eh_frame_find(&object->frames, code.start, &fde))
			code.end = fde.end;
	}
	return intern(object, code, probe);
}

struct function *function_at(struct object *object, uintptr_t pc)
{
	if (object->flags & (SP_LIBRARY_RECORDER | SP_LIBRARY_ANONYMOUS))
		return intern(object, (struct address_range){ 0 }, NULL);
	const struct probe *probe = probe_covering(object, pc);
	const struct plt *plt = object_plt_at(object, pc);
	struct address_range code = { 0 };
	const Elf64_Sym *symbol;
	struct eh_fde fde;

	if (probe)
		return function_of_probe(object, probe);
	if (plt) {
		code.start = pc - (pc - object->bias - plt->range.start) % plt->entry_size;
		code.end = code.start + plt->entry_size;
	} else if (eh_frame_find(&object->frames, pc, &fde)) {
		code = (struct address_range){ fde.start, fde.end };
	} else if ((symbol = symbol_covering(object, pc))) {
		code.start = object->bias + symbol->st_value;
		code.end = code.start + symbol->st_size;
	}
	return intern(object, code, NULL);
}

struct function *function_or_point_at(struct object *object, uintptr_t pc)
{
	struct function *whole = function_at(object, pc), *point;
	uintptr_t address = pc - object->bias;
	struct trie **map = map_for(object, address);

	if (!whole || !map || whole->address || !address || object == recorder_object)
		return whole;
	if ((point = trie_find(map, (uintptr_t)object, address)))
		return point;
	if (LOAD(known->point_count) >= POINTS_MAX || !(point = memory_per_process(sizeof *point)))
		return whole;
	*point = (struct function){ .object = object, .address = address, .is_point = true };
	if (!write_record(point, object->unpatched_reason, NULL))
		return whole;
	ADD(known->point_count, 1);
	point->next_generated = LOAD(known->generated);
	while (object == &anonymous_object && !SWAP_IF(known->generated, point->next_generated, point))
		continue;
	return trie_add(map, &point->node, (uintptr_t)object, address);
}

const struct function *functions_in_generated_code(void)
{
	return LOAD(known->generated);
}

void functions_record_unpatched(struct object *object)
{
	const struct probe_set *set = object->patches;

	for (size_t i = 0; set && i < set->count; i++) {
		const struct probe *probe = &set->probes[i];
		struct function *function =
		        probe->reason >= SP_FIRST_PATCH_FAILURE ? function_of_probe(object, probe) : NULL;

		/* An earlier load of the file may have been patched. */
		if (function)
			function->record->reason = probe->reason;
	}
}
