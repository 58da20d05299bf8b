#include "src/arch/offsets.h"

#include "src/measure/counts/tally.h"
#include "src/measure/thread.h"
#include "src/measure/times/calibrate.h"

#define HOLDS(condition) _Static_assert(condition, "src/arch/offsets.h is out of step")
#define LIES_AT(type, member, offset) HOLDS(offsetof(struct type, member) == (offset))

LIES_AT(counter, tag, COUNTER_TAG);
LIES_AT(counter, record, COUNTER_RECORD);
LIES_AT(counter, tally, COUNTER_TALLY);
LIES_AT(shortcut, record, SHORTCUT_RECORD);
LIES_AT(counter_table, shortcuts, TABLE_SHORTCUTS);
LIES_AT(counter_table, entries, TABLE_ENTRIES);
LIES_AT(counter_table, mask, TABLE_MASK);
LIES_AT(sp_tally, calls, TALLY_CALLS);
LIES_AT(sp_tally, countdown, TALLY_COUNTDOWN);
LIES_AT(sp_tally, tag, TALLY_TAG);
LIES_AT(sp_tally, timed, TALLY_TIMED);
LIES_AT(sp_tally, weight, TALLY_WEIGHT);
LIES_AT(sp_tally, total, TALLY_TOTAL);
LIES_AT(sp_tally, removed, TALLY_REMOVED);
LIES_AT(sp_tally, open_since, TALLY_OPEN_SINCE);
LIES_AT(tally, record, STATE_RECORD);
LIES_AT(tally, callee, STATE_CALLEE);
LIES_AT(tally, thunk, STATE_THUNK);
LIES_AT(activity, record, ACTIVITY_RECORD);
LIES_AT(activity, depth, ACTIVITY_DEPTH);
LIES_AT(sp_durations, children, DURATIONS_CHILDREN);
LIES_AT(sp_durations, shortest, DURATIONS_SHORTEST);
LIES_AT(sp_durations, longest, DURATIONS_LONGEST);
LIES_AT(sp_durations, buckets, DURATIONS_BUCKETS);
LIES_AT(thread, top, THREAD_TOP);
LIES_AT(thread, last_frame, THREAD_LAST_FRAME);
LIES_AT(thread, busy, THREAD_BUSY);
LIES_AT(thread, overhead, THREAD_OVERHEAD);
LIES_AT(thread, last_event, THREAD_LAST_EVENT);
LIES_AT(frame, sp, FRAME_SP);
LIES_AT(frame, start, FRAME_START);
LIES_AT(frame, overhead, FRAME_OVERHEAD);
LIES_AT(frame, tally, FRAME_TALLY);
LIES_AT(frame, callee, FRAME_CALLEE);
LIES_AT(frame, owner, FRAME_OWNER);
LIES_AT(frame, weight, FRAME_WEIGHT);
LIES_AT(frame, recursive, FRAME_RECURSIVE);
LIES_AT(probe_costs, timed, COSTS_TIMED);
LIES_AT(probe_costs, inside, COSTS_INSIDE);
HOLDS(sizeof(struct counter) == COUNTER_SIZE);
HOLDS(sizeof(struct shortcut) == SHORTCUT_SIZE);
HOLDS(sizeof(struct frame) == FRAME_SIZE);
HOLDS(SP_DURATION_BUCKETS == DURATIONS_LAST_BUCKET + 1);
