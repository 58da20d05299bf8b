#include "src/base/lock.h"

#include "src/base/memory.h"
#include "src/base/sys.h"

#include <linux/futex.h>

enum {
	/* Some tenths of a second: a holder may have to wait for its turn on the CPU. */
	SPINS_MAX = 1 << 28
};

static struct {
	uintptr_t holder; /* 0 if it is free */
	int wanted;       /* some thread sleeps on this word */
	unsigned depth;
	uint64_t holder_signals;
	bool forsaken; /* its holder seems to have left by a jump from a signal handler */
} * lock;

bool lock_start(void)
{
	lock = memory_per_process(sizeof *lock);
	return lock;
}

static uintptr_t identity(void)
{
	return may(MAY_USE_THREAD) ? arch_thread_pointer() : (uintptr_t)SYS(gettid);
}

static bool claim(uintptr_t self)
{
	uintptr_t none = 0;

	return SWAP_IF(lock->holder, none, self);
}

static bool claim_by_spinning(uintptr_t self)
{
	for (int i = 0; i < SPINS_MAX && !LOAD(lock->forsaken); i++)
		if (!LOAD(lock->holder) && claim(self))
			return true;
	PUBLISH(lock->forsaken, true);
	return claim(self);
}

static bool acquire(uintptr_t self)
{
	uint64_t signals = sys_block_signals();

	while (!claim(self)) {
		/* Waiting must not hold back the signals of the program. */
		sys_restore_signals(signals);
		if (!may(MAY_CALL_KERNEL)) {
			signals = SYS_SIGNALS_UNCHANGED;
			if (claim_by_spinning(self))
				break;
			return false;
		}
		__atomic_store_n(&lock->wanted, 1, __ATOMIC_SEQ_CST);
		if (__atomic_load_n(&lock->holder, __ATOMIC_SEQ_CST))
			SYS(futex, &lock->wanted, FUTEX_WAIT_PRIVATE, 1);
		signals = sys_block_signals();
	}
	lock->holder_signals = signals;
	lock->depth = 1;
	lock->forsaken = false;
	SIGNAL_FENCE();
	return true;
}

void lock_take(void)
{
	uintptr_t self = identity();

	if (LOAD(lock->holder) == self) {
		lock->depth++;
		return;
	}
	while (!acquire(self))
		PUBLISH(lock->holder, 0);
}

bool lock_try(void)
{
	uintptr_t self = identity();

	if (LOAD(lock->holder) != self)
		return sys_stack_has_room() && acquire(self);
	/* Unless signals are blocked, this may be a handler that has interrupted the holder. */
	if (!may(MAY_CALL_KERNEL))
		return false;
	lock->depth++;
	return true;
}

void lock_release(void)
{
	SIGNAL_FENCE();
	if (--lock->depth)
		return;
	uint64_t signals = lock->holder_signals;

	__atomic_store_n(&lock->holder, 0, __ATOMIC_SEQ_CST);
	/* All waiters wake: one alone might leave by longjmp from a handler and strand the rest. */
	if (__atomic_load_n(&lock->wanted, __ATOMIC_SEQ_CST) &&
	    __atomic_exchange_n(&lock->wanted, 0, __ATOMIC_SEQ_CST) &&
	    (signals != SYS_SIGNALS_UNCHANGED || may(MAY_CALL_KERNEL)))
		arch_syscall(SYS_futex, (long)&lock->wanted, FUTEX_WAKE_PRIVATE, INT32_MAX, 0, 0, 0);
	sys_restore_signals(signals);
}

void lock_release_blocked(void)
{
	lock->holder_signals = ~0ULL;
	lock_release();
}
