/* src/measure/history/table.h: a table in the file that grows to a limit and then thins itself out, as
 * libprof/shared/format-history.h describes. Threads and signal handlers share it without a lock. */
#ifndef SRC_MEASURE_HISTORY_TABLE_H
#define SRC_MEASURE_HISTORY_TABLE_H

#include "libprof/shared/format-history.h"

#include <stdbool.h>

struct table_shape {
	enum sp_type type;
	size_t entry_size;
	size_t most_bytes; /* of the file */
	unsigned first_level;
};

/* All zeros is an empty one. It belongs in per-process memory. */
struct table {
	uintptr_t cursor; /* the block where the search for room goes on, shifted up, and the level */
	struct table_block *first;
	size_t bytes;
};

struct table_slot {
	void *entry;
	uint8_t *level;
};

/* Takes room for an entry of LEVEL. False if the table keeps none so low. */
bool table_claim(struct table *table, const struct table_shape *shape, unsigned level,
                 struct table_slot *slot);

/* Takes SLOT again, which was released with LEVEL, unless another entry has replaced it. */
bool table_reclaim(struct table_slot slot, unsigned level);

/* Makes the entry count, with the clock TICKS in its stamp. */
void table_release(struct table_slot slot, uint64_t ticks, unsigned level);

static inline unsigned highest_bit(uint64_t value)
{
	return 63 - (unsigned)__builtin_clzll(value | 1);
}

#endif
