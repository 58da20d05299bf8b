#include "src/base/memory.h"

#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/base/sys.h"

enum {
	FIRST_BLOCK = 1 << 20,
	LARGEST_BLOCK = 32 << 20,
	CACHE_LINE = 64,
	SMALL = 256,
	POPULATED = 128 << 10,
	WIPED_BLOCKS_MAX = 1024,
	SUPPLY_SIZE = 4 << 20,
};

struct block {
	size_t size, used;
};

bool memory_packing;

static struct block *inherited;
static struct block **per_process; /* lies in the first per-process block, so a child starts afresh */
static unsigned wiped_count;
static struct {
	void *start;
	size_t size;
} wiped[WIPED_BLOCKS_MAX];

void *memory_map_at(uintptr_t hint, size_t size)
{
	return sys_map((void *)hint, size, PROT_READ | PROT_WRITE,
	               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

void *memory_map(size_t size)
{
	return memory_map_at(0, size);
}

void memory_unmap(void *pages, size_t size)
{
	if (pages)
		SYS(munmap, pages, size);
}

bool memory_packs(size_t size)
{
	return memory_packing && size <= SUPPLY_SIZE / 4;
}

/* Another thread may fork at any moment, so a supply is emptied first and filled last. */
void memory_drop_supply(struct page_supply *supply)
{
	uintptr_t end = supply->end;

	PUBLISH(supply->end, 0);
	if (supply->next < end)
		memory_unmap((void *)supply->next, end - supply->next);
}

void *memory_map_from(struct page_supply *supply, uintptr_t hint, size_t size)
{
	size = round_up(size, startup.page_size);
	if (!memory_packs(size))
		return memory_map_at(hint, size);
	if (supply->next + size > supply->end) {
		void *fresh = memory_map_at(hint, SUPPLY_SIZE);

		if (!fresh)
			return memory_map_at(hint, size);
		SYS(madvise, fresh, SUPPLY_SIZE, MADV_NOHUGEPAGE);
		memory_drop_supply(supply);
		PUBLISH(supply->next, (uintptr_t)fresh);
		PUBLISH(supply->end, supply->next + SUPPLY_SIZE);
	}
	return (void *)ADD(supply->next, size);
}

void *memory_map_packed(size_t size)
{
	static struct page_supply data;

	return memory_map_from(&data, 0, size);
}

void memory_populate(uintptr_t start, uintptr_t end)
{
	start = round_down(start, startup.page_size);
	if (end - start > startup.page_size)
		SYS(madvise, start, end - start, MADV_POPULATE_WRITE);
}

static struct block *new_block(size_t size, bool wipe)
{
	struct block *block = memory_map(size);

	if (!block)
		return NULL;
	/* The blocks are sparse: a huge page would make all of one resident. */
	if (size > FIRST_BLOCK)
		SYS(madvise, block, size, MADV_NOHUGEPAGE);
	if (wipe && SYS(madvise, block, size, MADV_WIPEONFORK) != 0 && wiped_count >= WIPED_BLOCKS_MAX) {
		memory_unmap(block, size);
		return NULL;
	}
	unsigned index = wipe ? ADD(wiped_count, 1) : WIPED_BLOCKS_MAX;

	if (index < WIPED_BLOCKS_MAX) {
		wiped[index].size = size;
		wiped[index].start = block;
	}
	*block = (struct block){ .size = size, .used = CACHE_LINE };
	return block;
}

/* If two threads race here, one block stays unused: it costs address space and one page. */
static bool replace_block(struct block **arena, struct block *full, size_t needed)
{
	size_t least = round_up(needed + CACHE_LINE, FIRST_BLOCK);
	size_t size = larger(least, full ? smaller(2 * full->size, LARGEST_BLOCK) : 0);
	struct block *block = new_block(size, arena != &inherited);

	if (!block && size > least)
		block = new_block(least, arena != &inherited);
	if (block)
		SWAP_IF(*arena, full, block);
	return block;
}

/* Small things come in great numbers, and one system call is cheaper than a fault for each page. */
static void populate_ahead(const struct block *block, size_t from, size_t to)
{
	if (block->size > FIRST_BLOCK && to - from <= SMALL && from / POPULATED != to / POPULATED)
		memory_populate((uintptr_t)block + to,
		                (uintptr_t)block + smaller(to + POPULATED, block->size));
}

static void *take(struct block **arena, size_t size)
{
	/* Whole cache lines, so that two threads never share one. */
	size = round_up(size, CACHE_LINE);
	for (;;) {
		struct block *block = LOAD(*arena);
		size_t used = block ? LOAD(block->used) : 0;

		if (block && size <= block->size - used) {
			if (!SWAP_IF(block->used, used, used + size))
				continue;
			populate_ahead(block, used, used + size);
			return (char *)block + used;
		}
		if (!replace_block(arena, block, size))
			return NULL;
	}
}

bool memory_start(void)
{
	struct block *first = new_block(FIRST_BLOCK, true);

	if (!first)
		return false;
	per_process = (struct block **)(first + 1);
	*per_process = first;
	return true;
}

void *memory_inherited(size_t size)
{
	return take(&inherited, size);
}

const char *memory_copy_string(const char *text)
{
	size_t size = strlen(text) + 1;
	char *copy = memory_inherited(size);

	return copy ? memcpy(copy, text, size) : NULL;
}

void *memory_per_process(size_t size)
{
	return take(per_process, size);
}

void memory_reserve(size_t size)
{
	struct block **arenas[] = { &inherited, per_process };

	for (size_t i = 0; i < ARRAY_SIZE(arenas); i++) {
		struct block *block = LOAD(*arenas[i]);

		if (!block || size > block->size - LOAD(block->used))
			replace_block(arenas[i], block, size);
	}
}

void memory_wipe(void)
{
	for (size_t i = 0; i < smaller(wiped_count, WIPED_BLOCKS_MAX); i++)
		if (wiped[i].start)
			sys_map(wiped[i].start, wiped[i].size, PROT_READ | PROT_WRITE,
			        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
}

static struct {
	void *pages;
	size_t size;
} scratch;

void *memory_scratch(size_t size)
{
	if (size > scratch.size || !scratch.size) {
		memory_free_scratch();
		size = larger(size, FIRST_BLOCK);
		scratch.pages = memory_map(size);
		scratch.size = scratch.pages ? size : 0;
	}
	return scratch.size ? scratch.pages : NULL;
}

void memory_free_scratch(void)
{
	size_t size = scratch.size;

	scratch.size = 0;
	memory_unmap(scratch.pages, size);
	scratch.pages = NULL;
}
