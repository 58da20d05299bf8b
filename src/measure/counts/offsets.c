#include "src/arch/offsets.h"

#include "src/measure/counts/counters.h"

#define HOLDS(condition) _Static_assert(condition, "src/arch/offsets.h is out of step")
#define LIES_AT(type, member, offset) HOLDS(offsetof(struct type, member) == (offset))

LIES_AT(counter, tag, COUNTER_TAG);
LIES_AT(counter, record, COUNTER_RECORD);
LIES_AT(shortcut, record, SHORTCUT_RECORD);
LIES_AT(counter_table, shortcuts, TABLE_SHORTCUTS);
LIES_AT(counter_table, entries, TABLE_ENTRIES);
LIES_AT(counter_table, mask, TABLE_MASK);
LIES_AT(counter_table, shortcut_mask, TABLE_SHORTCUT_MASK);
LIES_AT(counter_table, redirected, TABLE_REDIRECTED);
LIES_AT(counter_table, number, TABLE_NUMBER);
LIES_AT(sp_calls, calls, TALLY_CALLS);
LIES_AT(sp_calls, countdown, TALLY_COUNTDOWN);
LIES_AT(sp_calls, tag, TALLY_TAG);
HOLDS(sizeof(struct counter) == COUNTER_SIZE);
HOLDS(sizeof(struct shortcut) == SHORTCUT_SIZE);
