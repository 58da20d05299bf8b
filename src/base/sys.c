#include "src/base/sys.h"

#include <linux/futex.h>
#include <signal.h>
#include <sys/resource.h>

enum {
	SMALLEST_PAGE = 4096,
	STACK_USE_MAX = 1280, /* by work that is done with signals blocked */
};

uint8_t permits_lost;
uint8_t sys_avoided[SYS_NUMBERS / 8];

bool sys_readable(uintptr_t address)
{
	/* The kernel copies the set before it looks at `how`, so this changes nothing. */
	return address && SYS(rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) == -EINVAL;
}

bool sys_range_readable(uintptr_t start, size_t size)
{
	for (uintptr_t at = round_down(start, SMALLEST_PAGE); at < start + size; at += SMALLEST_PAGE)
		if (!sys_readable(at))
			return false;
	return start + size >= start;
}

/* The kernel adds 0 to the word atomically, or fails where the program would fault. */
bool sys_writable(uintptr_t address)
{
	static uint32_t nobody_waits;

	return SYS(futex, &nobody_waits, FUTEX_WAKE_OP_PRIVATE, 0, 0, address,
	           FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_LT, 0)) >= 0;
}

uint64_t sys_block_signals(void)
{
	uint64_t all = ~0ULL, old = SYS_SIGNALS_UNCHANGED;

	SYS(rt_sigprocmask, SIG_BLOCK, &all, &old, sizeof all);
	return old;
}

static __thread uintptr_t signal_stack_end;

void sys_note_signal_stack(uintptr_t lowest)
{
	signal_stack_end = lowest;
}

bool sys_stack_is_watched;

bool sys_stack_has_room(void)
{
	uintptr_t here = (uintptr_t)__builtin_frame_address(0);

	if (may(MAY_USE_THREAD) && here - signal_stack_end < STACK_USE_MAX)
		return false;
	return here % SMALLEST_PAGE >= STACK_USE_MAX || !may(MAY_CALL_KERNEL) || sys_stack_is_watched ||
	       sys_readable(round_down(here, SMALLEST_PAGE) - sizeof(uint64_t));
}

uint64_t sys_block_signals_if_room(void)
{
	return sys_stack_has_room() ? sys_block_signals() : SYS_SIGNALS_UNCHANGED;
}

void sys_restore_signals(uint64_t mask)
{
	/* Even if another thread has installed a filter since they were blocked. */
	if (!(mask & SYS_SIGNALS_UNCHANGED))
		arch_syscall(SYS_rt_sigprocmask, SIG_SETMASK, (long)&mask, 0, sizeof mask, 0, 0);
}

bool sys_file_size_allowed(uint64_t size)
{
	struct rlimit limit = { 0 };

	return SYS(prlimit64, 0, RLIMIT_FSIZE, NULL, &limit) == 0 && size <= limit.rlim_cur;
}

const char *sys_error_text(long error)
{
	static const struct {
		int number;
		char text[36];
	} errors[] = {
		{ EACCES, "Permission denied" },
		{ EDQUOT, "Disk quota exceeded" },
		{ EEXIST, "File exists" },
		{ EFBIG, "File size limit exceeded" },
		{ EIO, "Input/output error" },
		{ ELOOP, "It is a symbolic link" },
		{ EMFILE, "Too many open files" },
		{ ENAMETOOLONG, "File name too long" },
		{ ENODEV, "The file system cannot map files" },
		{ ENOENT, "No such file or directory" },
		{ ENOMEM, "Cannot allocate memory" },
		{ ENOSPC, "No space left on device" },
		{ ENOTDIR, "Not a directory" },
		{ EPERM, "Operation not permitted" },
		{ EROFS, "Read-only file system" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(errors); i++)
		if (errors[i].number == -error)
			return errors[i].text;
	return "Refused by the system";
}
