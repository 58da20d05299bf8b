/* src/patch/stub-targets.h: where generated code leads. Those places belong to a higher layer, so the top
 * level fills this in before the first stub is written. */
#ifndef SRC_PATCH_STUB_TARGETS_H
#define SRC_PATCH_STUB_TARGETS_H

#include "src/objects/probe.h"

extern struct stub_targets {
	const void *count;     /* from a stub, to count its call */
	const void *leave;     /* from a thunk, at the end of a timed call */
	intptr_t counters;     /* from the thread pointer to the thread's struct counter_table */
	void (*unwound)(void); /* an exception is passing a thunk */
	const void *syscall[SYSCALL_PROBES]; /* from each kind of stub around a system call */
	bool (*wants_syscall)(long number);
} stub_targets;

#endif
