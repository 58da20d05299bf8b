/* src/arch/offsets.h: offsets in the recorder's structures that generated code and assembly use.
 * src/measure/offsets.c checks them. */
#ifndef SRC_ARCH_OFFSETS_H
#define SRC_ARCH_OFFSETS_H

#define COUNTER_TAG 8
#define COUNTER_RECORD 16
#define COUNTER_TALLY 24
#define COUNTER_SIZE 32

#define SHORTCUT_RECORD 8
#define SHORTCUT_SIZE 16
#define SHORTCUT_BYTES 65536

#define TABLE_SHORTCUTS 0
#define TABLE_ENTRIES 8
#define TABLE_MASK 16

/* In a struct sp_tally. */
#define TALLY_CALLS 16
#define TALLY_COUNTDOWN 24
#define TALLY_TAG 28
#define TALLY_TIMED 32
#define TALLY_WEIGHT 40
#define TALLY_TOTAL 48
#define TALLY_REMOVED 64
#define TALLY_OPEN_SINCE 104

/* In a struct tally. */
#define STATE_RECORD 0
#define STATE_CALLEE 8
#define STATE_THUNK 16

#define ACTIVITY_RECORD 48
#define ACTIVITY_DEPTH 56

#define DURATIONS_CHILDREN 16
#define DURATIONS_SHORTEST 24
#define DURATIONS_LONGEST 32
#define DURATIONS_BUCKETS 40
#define DURATIONS_LAST_BUCKET 35

#define THREAD_TOP 0
#define THREAD_LAST_FRAME 8
#define THREAD_BUSY 16
#define THREAD_OVERHEAD 24
#define THREAD_LAST_EVENT 32

#define FRAME_SP 0
#define FRAME_START 8
#define FRAME_OVERHEAD 16
#define FRAME_TALLY 24
#define FRAME_CALLEE 32
#define FRAME_OWNER 40
#define FRAME_WEIGHT 48
#define FRAME_RECURSIVE 52
#define FRAME_SIZE 64

#define COSTS_TIMED 8
#define COSTS_INSIDE 16

/* The pool is this many thunks, then as many slots of the same size for their data. */
#define THUNK_COUNT 131072

#endif
