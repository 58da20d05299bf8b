/* src/arch/offsets.h: offsets in the recorder's structures that generated code and assembly use.
 * src/measure/counts/offsets.c checks them. */
#ifndef SRC_ARCH_OFFSETS_H
#define SRC_ARCH_OFFSETS_H

#define COUNTER_TAG 8
#define COUNTER_RECORD 16
#define COUNTER_SIZE 32

#define SHORTCUT_RECORD 8
#define SHORTCUT_SIZE 16

#define TABLE_SHORTCUTS 0
#define TABLE_ENTRIES 8
#define TABLE_MASK 16
#define TABLE_SHORTCUT_MASK 20
#define TABLE_REDIRECTED 24
#define TABLE_NUMBER 32

/* In a struct sp_calls. */
#define TALLY_CALLS 16
#define TALLY_COUNTDOWN 24
#define TALLY_TAG 28

/* The pool is this many thunks, then as many slots of the same size for their data. */
#define THUNK_COUNT 131072

#endif
