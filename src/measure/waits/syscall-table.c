#include "src/measure/waits/syscall-table.h"

#include <linux/futex.h>

/* Older headers lack these. They are the same on every CPU. */
enum {
	IO_URING_ENTER = 426,
	CLOSE_RANGE = 436,
	OPENAT2 = 437,
	EPOLL_PWAIT2 = 441,
	FUTEX_WAIT_ON_MANY = 449,
	LOCK_PI2 = 13,
};

const struct syscall_rule syscall_rules[SYS_NUMBERS] = {
	[SYS_read] = { MAY_BLOCK, SP_WAIT_READ, READS_0 },
	[SYS_pread64] = { MAY_BLOCK, SP_WAIT_READ, READS_0 },
	[SYS_readv] = { MAY_BLOCK, SP_WAIT_READ, READS_0 },
	[SYS_preadv] = { MAY_BLOCK, SP_WAIT_READ, READS_0 },
	[SYS_preadv2] = { MAY_BLOCK, SP_WAIT_READ, READS_0 },
	[SYS_recvfrom] = { MAY_BLOCK, SP_WAIT_READ, READS_0 },
	[SYS_recvmsg] = { MAY_BLOCK, SP_WAIT_READ, READS_0 },
	[SYS_recvmmsg] = { MAY_BLOCK, SP_WAIT_READ, READS_MESSAGES },
	[SYS_accept] = { MAY_BLOCK, SP_WAIT_READ, ACCEPTS },
	[SYS_accept4] = { MAY_BLOCK, SP_WAIT_READ, ACCEPTS },
	[SYS_msgrcv] = { MAY_BLOCK, SP_WAIT_READ, NO_EFFECT },
	[SYS_mq_timedreceive] = { MAY_BLOCK, SP_WAIT_READ, NO_EFFECT },
	[SYS_write] = { MAY_BLOCK, SP_WAIT_WRITE, WRITES_0 },
	[SYS_pwrite64] = { MAY_BLOCK, SP_WAIT_WRITE, WRITES_0 },
	[SYS_writev] = { MAY_BLOCK, SP_WAIT_WRITE, WRITES_0 },
	[SYS_pwritev] = { MAY_BLOCK, SP_WAIT_WRITE, WRITES_0 },
	[SYS_pwritev2] = { MAY_BLOCK, SP_WAIT_WRITE, WRITES_0 },
	[SYS_sendto] = { MAY_BLOCK, SP_WAIT_WRITE, WRITES_0 },
	[SYS_sendmsg] = { MAY_BLOCK, SP_WAIT_WRITE, WRITES_0 },
	[SYS_sendmmsg] = { MAY_BLOCK, SP_WAIT_WRITE, WRITES_MESSAGES },
	[SYS_sendfile] = { MAY_BLOCK, SP_WAIT_WRITE, COPIES_1_TO_0 },
	[SYS_tee] = { MAY_BLOCK, SP_WAIT_WRITE, COPIES_0_TO_1 },
	[SYS_splice] = { MAY_BLOCK, SP_WAIT_WRITE, COPIES_0_TO_2 },
	[SYS_copy_file_range] = { MAY_BLOCK, SP_WAIT_WRITE, COPIES_0_TO_2 },
	[SYS_fsync] = { MAY_BLOCK, SP_WAIT_WRITE, NO_EFFECT },
	[SYS_fdatasync] = { MAY_BLOCK, SP_WAIT_WRITE, NO_EFFECT },
	[SYS_sync] = { MAY_BLOCK, SP_WAIT_WRITE, NO_EFFECT },
	[SYS_syncfs] = { MAY_BLOCK, SP_WAIT_WRITE, NO_EFFECT },
	[SYS_sync_file_range] = { MAY_BLOCK, SP_WAIT_WRITE, NO_EFFECT },
	[SYS_msync] = { MAY_BLOCK, SP_WAIT_WRITE, NO_EFFECT },
	[SYS_msgsnd] = { MAY_BLOCK, SP_WAIT_WRITE, NO_EFFECT },
	[SYS_mq_timedsend] = { MAY_BLOCK, SP_WAIT_WRITE, NO_EFFECT },
	[SYS_futex] = { BLOCKS_BY_COMMAND, SP_WAIT_LOCK, NO_EFFECT },
	[SYS_fcntl] = { BLOCKS_BY_COMMAND, SP_WAIT_LOCK, NO_EFFECT },
	[SYS_flock] = { MAY_BLOCK, SP_WAIT_LOCK, NO_EFFECT },
	[SYS_semop] = { MAY_BLOCK, SP_WAIT_LOCK, NO_EFFECT },
	[SYS_semtimedop] = { MAY_BLOCK, SP_WAIT_LOCK, NO_EFFECT },
	[SYS_nanosleep] = { MAY_BLOCK, SP_WAIT_SLEEP, NO_EFFECT },
	[SYS_clock_nanosleep] = { MAY_BLOCK, SP_WAIT_SLEEP, SLEEPS_BY_CLOCK },
	[SYS_rt_sigsuspend] = { MAY_BLOCK, SP_WAIT_SLEEP, NO_EFFECT },
	[SYS_rt_sigtimedwait] = { MAY_BLOCK, SP_WAIT_SLEEP, NO_EFFECT },
	[SYS_ppoll] = { MAY_BLOCK, SP_WAIT_POLL, NO_EFFECT },
	[SYS_pselect6] = { MAY_BLOCK, SP_WAIT_POLL, NO_EFFECT },
	[SYS_epoll_pwait] = { MAY_BLOCK, SP_WAIT_POLL, NO_EFFECT },
	[SYS_io_getevents] = { MAY_BLOCK, SP_WAIT_POLL, NO_EFFECT },
	[SYS_wait4] = { MAY_BLOCK, SP_WAIT_CHILD, NO_EFFECT },
	[SYS_waitid] = { MAY_BLOCK, SP_WAIT_CHILD, NO_EFFECT },
	[SYS_connect] = { MAY_BLOCK, SP_WAIT_OTHER, FORGETS_0 },
	[SYS_openat] = { MAY_BLOCK, SP_WAIT_OTHER, FORGETS_RESULT },
	[SYS_close] = { SELDOM_BLOCKS, SP_WAIT_OTHER, FORGETS_0 },
	[SYS_dup3] = { NEVER_BLOCKS, SP_WAIT_OTHER, FORGETS_1 },
	[SYS_getdents64] = { SELDOM_BLOCKS, SP_WAIT_READ, NO_EFFECT },
	[SYS_ioctl] = { SELDOM_BLOCKS, SP_WAIT_OTHER, NO_EFFECT },
	[SYS_newfstatat] = { SELDOM_BLOCKS, SP_WAIT_OTHER, NO_EFFECT },
	[SYS_statx] = { SELDOM_BLOCKS, SP_WAIT_OTHER, NO_EFFECT },
	[SYS_faccessat] = { SELDOM_BLOCKS, SP_WAIT_OTHER, NO_EFFECT },
	[SYS_unlinkat] = { SELDOM_BLOCKS, SP_WAIT_OTHER, NO_EFFECT },
	[SYS_renameat] = { SELDOM_BLOCKS, SP_WAIT_OTHER, NO_EFFECT },
	[SYS_renameat2] = { SELDOM_BLOCKS, SP_WAIT_OTHER, NO_EFFECT },
	[SYS_mkdirat] = { SELDOM_BLOCKS, SP_WAIT_OTHER, NO_EFFECT },
	[SYS_ftruncate] = { SELDOM_BLOCKS, SP_WAIT_OTHER, NO_EFFECT },
	[SYS_fallocate] = { SELDOM_BLOCKS, SP_WAIT_OTHER, NO_EFFECT },
	[IO_URING_ENTER] = { MAY_BLOCK, SP_WAIT_POLL, NO_EFFECT },
	[CLOSE_RANGE] = { NEVER_BLOCKS, SP_WAIT_OTHER, FORGETS_0_TO_1 },
	[OPENAT2] = { MAY_BLOCK, SP_WAIT_OTHER, FORGETS_RESULT },
	[EPOLL_PWAIT2] = { MAY_BLOCK, SP_WAIT_POLL, NO_EFFECT },
	[FUTEX_WAIT_ON_MANY] = { MAY_BLOCK, SP_WAIT_LOCK, NO_EFFECT },
#ifdef SYS_open /* Newer CPUs have only the general forms. */
	[SYS_pause] = { MAY_BLOCK, SP_WAIT_SLEEP, NO_EFFECT },
	[SYS_poll] = { MAY_BLOCK, SP_WAIT_POLL, NO_EFFECT },
	[SYS_select] = { MAY_BLOCK, SP_WAIT_POLL, NO_EFFECT },
	[SYS_epoll_wait] = { MAY_BLOCK, SP_WAIT_POLL, NO_EFFECT },
	[SYS_open] = { MAY_BLOCK, SP_WAIT_OTHER, FORGETS_RESULT },
	[SYS_creat] = { MAY_BLOCK, SP_WAIT_OTHER, FORGETS_RESULT },
	[SYS_dup2] = { NEVER_BLOCKS, SP_WAIT_OTHER, FORGETS_1 },
	[SYS_stat] = { SELDOM_BLOCKS, SP_WAIT_OTHER, NO_EFFECT },
	[SYS_lstat] = { SELDOM_BLOCKS, SP_WAIT_OTHER, NO_EFFECT },
	[SYS_access] = { SELDOM_BLOCKS, SP_WAIT_OTHER, NO_EFFECT },
	[SYS_unlink] = { SELDOM_BLOCKS, SP_WAIT_OTHER, NO_EFFECT },
	[SYS_rename] = { SELDOM_BLOCKS, SP_WAIT_OTHER, NO_EFFECT },
	[SYS_mkdir] = { SELDOM_BLOCKS, SP_WAIT_OTHER, NO_EFFECT },
	[SYS_rmdir] = { SELDOM_BLOCKS, SP_WAIT_OTHER, NO_EFFECT },
#endif
};

bool syscall_is_watched(long number)
{
	return (unsigned long)number < SYS_NUMBERS && syscall_rules[number].watch != UNWATCHED;
}

bool syscall_command_blocks(long number, uintptr_t command)
{
	if (number == SYS_fcntl)
		return (int)command == F_SETLKW || (int)command == F_OFD_SETLKW;
	switch ((int)command & FUTEX_CMD_MASK) {
	case FUTEX_WAIT:
	case FUTEX_WAIT_BITSET:
	case FUTEX_WAIT_REQUEUE_PI:
	case FUTEX_LOCK_PI:
	case LOCK_PI2:
		return true;
	default:
		return false;
	}
}
