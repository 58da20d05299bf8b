/* src/measure/waits/syscall-table.h: the system calls that may block or move bytes, and what each does. */
#ifndef SRC_MEASURE_WAITS_SYSCALL_TABLE_H
#define SRC_MEASURE_WAITS_SYSCALL_TABLE_H

#include "libprof/shared/format.h"
#include "src/base/sys.h"

enum syscall_watch {
	UNWATCHED,
	NEVER_BLOCKS,      /* watched for its effect alone */
	SELDOM_BLOCKS,     /* its stack is taken afterwards, if it took long */
	MAY_BLOCK,         /* its stack is taken first, in case it never ends */
	BLOCKS_BY_COMMAND, /* its second argument tells */
};

/* Mostly on descriptors. The numbers are those of arguments. */
enum syscall_effect {
	NO_EFFECT,
	SLEEPS_BY_CLOCK,
	FORGETS_RESULT,
	ACCEPTS,
	FORGETS_0,
	FORGETS_1,
	FORGETS_0_TO_1,
	/* From here on bytes move. */
	READS_0,
	WRITES_0,
	READS_MESSAGES,
	WRITES_MESSAGES,
	COPIES_1_TO_0,
	COPIES_0_TO_1,
	COPIES_0_TO_2,
};

struct syscall_rule {
	uint8_t watch;  /* enum syscall_watch */
	uint8_t kind;   /* enum sp_wait_kind */
	uint8_t effect; /* enum syscall_effect */
};

extern const struct syscall_rule syscall_rules[SYS_NUMBERS] __attribute__((visibility("hidden")));

bool syscall_is_watched(long number);

/* For BLOCKS_BY_COMMAND. */
bool syscall_command_blocks(long number, uintptr_t command);

#endif
