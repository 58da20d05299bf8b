#include "src/objects/symbols.h"

#include "src/base/memory.h"
#include "src/base/string.h"
#include "src/base/sys.h"

/* Open addressing by st_value. A slot holds a symbol's index, or 0. */
struct symbol_index {
	size_t mask;
	uint32_t slots[];
};

enum {
	PAGE_BITS = 12
};

/* Indexes of symbols, or 0. */
struct symbol_page {
	uint32_t first;    /* of the list of functions that start in it */
	uint32_t reaching; /* of those that start before it, the one that reaches furthest */
};

/* Over an object's code. */
struct symbol_pages {
	uint32_t *next; /* by symbol */
	struct symbol_page at[];
};

struct gnu_hash {
	uint32_t bucket_count, first_symbol, bloom_words, bloom_shift;
	uint64_t bloom[];
};

static const uint32_t *buckets_of(const struct gnu_hash *hash)
{
	return (const uint32_t *)(hash->bloom + hash->bloom_words);
}

static uint32_t chain_word(const struct gnu_hash *hash, size_t symbol)
{
	return buckets_of(hash)[hash->bucket_count + symbol - hash->first_symbol];
}

static size_t count_by_hash(const struct object *object)
{
	const struct gnu_hash *hash = object_pointer(object, DT_GNU_HASH);
	const uint32_t *old_hash = object_pointer(object, DT_HASH);
	size_t last = 0;

	if (old_hash)
		return old_hash[1];
	if (!hash)
		return 0;
	for (size_t i = 0; i < hash->bucket_count; i++)
		last = larger(last, buckets_of(hash)[i]);
	if (!last)
		return hash->first_symbol;
	while (!(chain_word(hash, last) & 1))
		last++;
	return last + 1;
}

size_t symbol_count(struct object *object)
{
	struct symbol_table *table = &object->dynamic_symbols;

	if (!table->count && table->symbols)
		table->count = count_by_hash(object);
	return table->count;
}

const char *symbol_name(const struct symbol_table *table, const Elf64_Sym *symbol)
{
	return symbol->st_name < table->strings_size ? table->strings + symbol->st_name : "";
}

static bool defines(const struct symbol_table *table, size_t index, const char *name)
{
	const Elf64_Sym *symbol = &table->symbols[index];

	return symbol->st_shndx != SHN_UNDEF && strcmp(symbol_name(table, symbol), name) == 0;
}

const Elf64_Sym *symbol_find(struct object *object, const char *name)
{
	const struct symbol_table *table = &object->dynamic_symbols;
	const struct gnu_hash *hash = object_pointer(object, DT_GNU_HASH);
	uint32_t wanted = 5381;

	if (!table->symbols)
		return NULL;
	if (!hash || !hash->bucket_count) {
		for (size_t i = 1; i < symbol_count(object); i++)
			if (defines(table, i, name))
				return &table->symbols[i];
		return NULL;
	}
	for (const char *at = name; *at; at++)
		wanted = wanted * 33 + (uint8_t)*at;
	for (size_t i = buckets_of(hash)[wanted % hash->bucket_count]; i; i++) {
		if ((chain_word(hash, i) ^ wanted) >> 1 == 0 && defines(table, i, name))
			return &table->symbols[i];
		if (chain_word(hash, i) & 1)
			break;
	}
	return NULL;
}

static size_t home_slot(const struct symbol_index *index, uint64_t value)
{
	return (value * 0x9e3779b97f4a7c15ULL >> 32) & index->mask;
}

static const struct symbol_index *index_of(struct symbol_table *table)
{
	struct symbol_index *index = LOAD(table->by_address);
	size_t size = 16;

	if (index || !table->count)
		return table->count ? index : NULL;
	while (size < table->count + table->count / 2)
		size *= 2;
	index = memory_inherited(sizeof *index + size * sizeof *index->slots);
	if (!index)
		return NULL;
	index->mask = size - 1;
	for (uint32_t i = 1; i < table->count; i++) {
		if (!symbol_is_function(&table->symbols[i]))
			continue;
		size_t slot = home_slot(index, table->symbols[i].st_value);

		while (index->slots[slot])
			slot = (slot + 1) & index->mask;
		index->slots[slot] = i;
	}
	PUBLISH(table->by_address, index);
	return index;
}

static const Elf64_Sym *next_in_table(struct symbol_search *search)
{
	const struct symbol_index *index = index_of(search->table);
	uint64_t value = search->address - search->object->bias;

	while (index) {
		uint32_t found = index->slots[(home_slot(index, value) + search->position++) & index->mask];

		if (!found)
			break;
		if (search->table->symbols[found].st_value == value)
			return &search->table->symbols[found];
	}
	return NULL;
}

const Elf64_Sym *symbol_next(struct symbol_search *search)
{
	struct object *object = search->object;

	if (!search->table) {
		symbol_count(object);
		search->table = &object->dynamic_symbols;
	}
	const Elf64_Sym *symbol = next_in_table(search);

	if (symbol || search->table == &object->file_symbols)
		return symbol;
	search->table = &object->file_symbols;
	search->position = 0;
	return next_in_table(search);
}

static uint64_t end_of(const Elf64_Sym *symbol)
{
	return symbol->st_value + symbol->st_size;
}

/* CODE is at link time, here and below. */
static void add_to_pages(struct symbol_pages *pages, const Elf64_Sym *symbols, uint32_t index,
                         struct address_range code)
{
	const Elf64_Sym *symbol = &symbols[index];
	size_t page = (symbol->st_value - code.start) >> PAGE_BITS;

	pages->next[index] = pages->at[page].first;
	pages->at[page].first = index;
	while (code.start + (++page << PAGE_BITS) < smaller(end_of(symbol), code.end))
		if (end_of(symbol) > end_of(&symbols[pages->at[page].reaching]))
			pages->at[page].reaching = index;
}

static const struct symbol_pages *pages_of(struct symbol_table *table, struct address_range code)
{
	struct symbol_pages *pages = LOAD(table->by_page);
	size_t count = ((code.end - code.start) >> PAGE_BITS) + 1;

	if (pages || !table->count ||
	    !(pages = memory_inherited(sizeof *pages + count * sizeof *pages->at +
	                               table->count * sizeof *pages->next)))
		return pages;
	pages->next = (uint32_t *)&pages->at[count];
	for (uint32_t i = 1; i < table->count; i++)
		if (symbol_is_function(&table->symbols[i]) && range_holds(code, table->symbols[i].st_value))
			add_to_pages(pages, table->symbols, i, code);
	PUBLISH(table->by_page, pages);
	return pages;
}

static const Elf64_Sym *covering_in_table(struct symbol_table *table, struct address_range code,
                                          uint64_t value)
{
	const struct symbol_pages *pages = range_holds(code, value) ? pages_of(table, code) : NULL;

	if (!pages)
		return NULL;

	const struct symbol_page *page = &pages->at[(value - code.start) >> PAGE_BITS];

	for (uint32_t i = page->first; i; i = pages->next[i])
		if (value - table->symbols[i].st_value < table->symbols[i].st_size)
			return &table->symbols[i];
	return page->reaching && value < end_of(&table->symbols[page->reaching])
	               ? &table->symbols[page->reaching]
	               : NULL;
}

const Elf64_Sym *symbol_covering(struct object *object, uintptr_t address)
{
	struct address_range code = { object->code.start - object->bias, object->code.end - object->bias };

	symbol_count(object);
	return covering_in_table(&object->dynamic_symbols, code, address - object->bias)
	               ?: covering_in_table(&object->file_symbols, code, address - object->bias);
}
