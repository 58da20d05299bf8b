/* src/measure/samples/ring-wait.h: keeps a sample from ending a wait in io_uring_enter.
 *
 * The kernel sends a CPU timer's signal as the thread returns to user space, so it meets no other wait. But
 * io_uring runs that deferred work while it waits. The call takes a signal mask for the wait, which cures it.
 */
#ifndef SRC_MEASURE_SAMPLES_RING_WAIT_H
#define SRC_MEASURE_SAMPLES_RING_WAIT_H

#include <stdbool.h>
#include <stdint.h>

/* The kernel's struct io_uring_getevents_arg. */
struct ring_options {
	uint64_t mask;
	uint32_t mask_size, least_wait;
	uint64_t timeout;
};

/* One thread's room for changed arguments. There are several, because a signal handler may wait too. */
struct ring_waits {
	struct {
		uint64_t mask;
		struct ring_options options;
	} slots[4];
	unsigned used;
};

/* Changes the call's last two arguments so that SIGNAL is blocked while it waits for LEAST completions.
 * False if that cannot be done. */
bool ring_wait_block_signal(struct ring_waits *waits, int signal, unsigned least, unsigned flags,
                            uintptr_t *argument, uintptr_t *size);

#endif
