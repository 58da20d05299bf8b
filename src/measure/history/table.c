/* The search for room goes through the blocks in order. Past the last one it adds another, or, at the limit,
 * raises the level and starts again: then about half of the entries are free. */
#include "src/measure/history/table.h"

#include "src/base/memory.h"
#include "src/base/sys.h"
#include "src/store/store.h"

enum {
	BLOCK_ENTRIES = 32, /* few, so that a short process pays for few */
	LEVEL_BITS = 6,
	CLAIMED = UINT8_MAX,
	CONFINED_SHARE = 8, /* a sandboxed process cannot grow its file, and counts need the room more */
};

struct table_block {
	struct table_block *next;
	struct sp_record *record;
	uint8_t levels[BLOCK_ENTRIES]; /* a copy, so that a search touches no page of the file */
};

static bool grow(struct table *table, const struct table_shape *shape, struct table_block **end)
{
	size_t size = sizeof(struct sp_record) + BLOCK_ENTRIES * shape->entry_size;
	size_t most = may(MAY_CALL_KERNEL) ? shape->most_bytes : shape->most_bytes / CONFINED_SHARE;
	sp_ref ref = 0;

	if (ADD(table->bytes, size) + size > most)
		return false;
	struct table_block *block = memory_per_process(sizeof *block);

	if (block)
		block->record = store_add(size, SP_LOST_SAMPLES, &ref);
	if (!ref) {
		PUBLISH(table->bytes, shape->most_bytes);
		return false;
	}
	store_finish(block->record, shape->type, shape->first_level);
	for (struct table_block *found = NULL; !SWAP_IF(*end, found, block); found = NULL)
		end = &found->next;
	return true;
}

/* Readers must know of the level before anything below it is overwritten. */
static void publish_level(struct sp_record *record, unsigned level)
{
	for (uint16_t found = LOAD(record->flags); found < level;)
		if (SWAP_IF(record->flags, found, (uint16_t)level))
			break;
}

static bool claim_in(struct table_block *block, size_t entry_size, unsigned level, struct table_slot *slot)
{
	for (size_t i = 0; i < BLOCK_ENTRIES; i++) {
		uint8_t found = LOAD(block->levels[i]);

		if (found < level && SWAP_IF(block->levels[i], found, CLAIMED)) {
			*slot = (struct table_slot){ (char *)(block->record + 1) + i * entry_size,
				                     &block->levels[i] };
			PUBLISH(*(uint64_t *)slot->entry, 0);
			SIGNAL_FENCE();
			return true;
		}
	}
	return false;
}

bool table_claim(struct table *table, const struct table_shape *shape, unsigned level,
                 struct table_slot *slot)
{
	for (;;) {
		uintptr_t cursor = LOAD(table->cursor);
		struct table_block *block = (struct table_block *)(cursor >> LEVEL_BITS);
		struct table_block **next = block ? &block->next : &table->first;
		unsigned lowest = block ? cursor & SP_LEVEL_MASK : shape->first_level;

		if (level < lowest)
			return false;
		if (block && claim_in(block, shape->entry_size, lowest, slot))
			return true;
		if (!LOAD(*next) && !grow(table, shape, next)) {
			if (!block || lowest == SP_LEVEL_MASK)
				return false;
			next = &table->first;
			publish_level(table->first->record, ++lowest);
		}
		SWAP_IF(table->cursor, cursor, (uintptr_t)LOAD(*next) << LEVEL_BITS | lowest);
	}
}

/* An entry is replaced only by one of a higher level. */
bool table_reclaim(struct table_slot slot, unsigned level)
{
	uint8_t expected = (uint8_t)level;

	return SWAP_IF(*slot.level, expected, CLAIMED);
}

void table_release(struct table_slot slot, uint64_t ticks, unsigned level)
{
	PUBLISH(*(uint64_t *)slot.entry, (ticks & ~(uint64_t)SP_LEVEL_MASK) | level);
	PUBLISH(*slot.level, (uint8_t)level);
}
