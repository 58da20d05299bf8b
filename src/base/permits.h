/* src/base/permits.h: what the recorder relies on and a program can take away. src/sandbox.c notices that.
 * A loss holds for the whole process and its forks. Assembly tests the byte `permits_lost`. */
#ifndef SRC_BASE_PERMITS_H
#define SRC_BASE_PERMITS_H

/* Without it SYS() fails with -EPERM, so signals cannot be blocked: see lock_try(). */
#define MAY_CALL_KERNEL 1
/* Without it clock_ticks() stands still, and arch_ticks() and the vDSO may fault. */
#define MAY_READ_CLOCK 2
/* Without it a read of loaded code may fault. An object that is being opened can still be read. */
#define MAY_READ_CODE 4
/* Without it two tasks may share one thread's variables, or the thread pointer may lead nowhere. */
#define MAY_USE_THREAD 8
#define MAY_TIME (MAY_READ_CLOCK | MAY_USE_THREAD)

#ifndef __ASSEMBLER__
#include <stdbool.h>
#include <stdint.h>

extern uint8_t permits_lost __attribute__((visibility("hidden")));

/* Whether all of PERMITS still hold. */
static inline bool may(unsigned permits)
{
	return __builtin_expect(!(__atomic_load_n(&permits_lost, __ATOMIC_RELAXED) & permits), 1);
}

static inline void permits_lose(unsigned permits)
{
	__atomic_fetch_or(&permits_lost, permits, __ATOMIC_SEQ_CST);
}

/* The program's attempt to take them away has failed. */
static inline void permits_regain(unsigned permits)
{
	__atomic_fetch_and(&permits_lost, ~permits, __ATOMIC_SEQ_CST);
}
#endif

#endif
