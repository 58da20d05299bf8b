#include "src/base/lock.h"

#include "src/base/memory.h"
#include "src/base/sys.h"

#include <linux/futex.h>

enum {
	FREE,
	HELD,
	WANTED
};

static struct {
	int state;
	unsigned depth;
	const void *holder;
	uint64_t holder_signals;
} * lock;

static __thread char self;

bool lock_start(void)
{
	lock = memory_per_process(sizeof *lock);
	return lock;
}

void lock_take(void)
{
	if (LOAD(lock->holder) == &self) {
		lock->depth++;
		return;
	}
	uint64_t signals = sys_block_signals();
	int state = FREE;

	if (!SWAP_IF(lock->state, state, HELD)) {
		while (__atomic_exchange_n(&lock->state, WANTED, __ATOMIC_ACQUIRE) != FREE) {
			/* Waiting must not hold back the signals of the program. */
			sys_restore_signals(signals);
			SYS(futex, &lock->state, FUTEX_WAIT_PRIVATE, WANTED);
			signals = sys_block_signals();
		}
	}
	PUBLISH(lock->holder, &self);
	lock->holder_signals = signals;
	lock->depth = 1;
}

void lock_release(void)
{
	if (--lock->depth)
		return;
	uint64_t signals = lock->holder_signals;

	PUBLISH(lock->holder, NULL);
	/* All waiters wake: one alone might leave by longjmp from a handler and strand the rest. */
	if (__atomic_exchange_n(&lock->state, FREE, __ATOMIC_RELEASE) == WANTED)
		arch_syscall(SYS_futex, (long)&lock->state, FUTEX_WAKE_PRIVATE, INT32_MAX, 0, 0, 0);
	sys_restore_signals(signals);
}

void lock_release_blocked(void)
{
	lock->holder_signals = ~0ULL;
	lock_release();
}
