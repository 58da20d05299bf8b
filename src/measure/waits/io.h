/* src/measure/waits/io.h: adds up the calls and bytes for each file and function. */
#ifndef SRC_MEASURE_WAITS_IO_H
#define SRC_MEASURE_WAITS_IO_H

#include "src/measure/waits/files.h"
#include "src/measure/waits/stack-cache.h"
#include "src/measure/waits/syscall-table.h"

/* A system call that has ended. */
struct finished_syscall {
	enum syscall_effect effect;
	const uintptr_t *arguments;
	long result;
	uint64_t ticks;
};

/* Follows what CALL did to descriptors. */
void io_track_descriptors(const struct finished_syscall *call);

/* Counts CALL, which moves bytes and was made with STACK. */
void io_count(struct thread *thread, struct known_stack *stack, const struct finished_syscall *call);

#endif
