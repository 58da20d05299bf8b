/* src/arch/x86_64/patch/scan.h: finds bytes that may be jumps, without decoding. It misses none.
 * It uses vector registers, so only code that the loader calls may use it. */
#ifndef SRC_ARCH_X86_64_PATCH_SCAN_H
#define SRC_ARCH_X86_64_PATCH_SCAN_H

#include "src/objects/object.h"

enum {
	SCAN_MAX = 2048
};

/* Opcodes in `code`, at most SCAN_MAX bytes of `segment`. Nothing outside that is read. */
struct scan {
	struct address_range code, segment;
	size_t count;
	uint16_t found[SCAN_MAX + 4]; /* offsets of their last bytes */
};

/* Jumps and calls that a 32-bit distance follows. */
void scan_far_branches(struct scan *scan);

/* Jumps whose 8-bit distance leads into TARGETS, and a few that miss it by 256. */
void scan_short_jumps(struct scan *scan, struct address_range targets);

/* Whether CODE, of any size, may both load a table's address and jump through a register or a table. */
bool scan_for_switch(struct address_range code, struct address_range segment, bool position_independent);

/* The first place in CODE that has the bytes of a `syscall`, or CODE's end. */
uintptr_t scan_for_syscall(struct address_range code);

#endif
