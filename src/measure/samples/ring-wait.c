#include "src/measure/samples/ring-wait.h"

#include "src/base/sys.h"

#include <signal.h>

/* IORING_ENTER_*, which old headers lack. */
enum {
	GETEVENTS = 1 << 0,
	EXT_ARG = 1 << 3,
	EXT_ARG_REG = 1 << 6,
};

/* GIVEN is the program's own mask for the wait, or 0 for the thread's. */
static bool read_mask(uint64_t *mask, uintptr_t given, size_t size)
{
	if (!given)
		return SYS(rt_sigprocmask, SIG_BLOCK, NULL, mask, sizeof *mask) == 0;
	if (size != sizeof *mask || !sys_readable(given))
		return false;
	*mask = *(const uint64_t *)given;
	return true;
}

bool ring_wait_block_signal(struct ring_waits *waits, int signal, unsigned least, unsigned flags,
                            uintptr_t *argument, uintptr_t *size)
{
	if (!(flags & GETEVENTS) || !least)
		return true;
	if (flags & EXT_ARG_REG)
		return false;
	__typeof__(*waits->slots) *slot = &waits->slots[ADD(waits->used, 1) % ARRAY_SIZE(waits->slots)];
	struct ring_options *options = &slot->options;

	/* Arguments that cannot be read are left as they are, for the kernel to refuse. */
	if (!(flags & EXT_ARG)) {
		if (!read_mask(&slot->mask, *argument, *size))
			return true;
		*argument = (uintptr_t)&slot->mask;
		*size = sizeof slot->mask;
	} else if (*size == sizeof *options && sys_range_readable(*argument, sizeof *options)) {
		*options = *(const struct ring_options *)*argument;
		if (!read_mask(&slot->mask, options->mask, options->mask_size))
			return true;
		options->mask = (uintptr_t)&slot->mask;
		options->mask_size = sizeof slot->mask;
		*argument = (uintptr_t)options;
	}
	slot->mask |= 1ULL << (signal - 1);
	return true;
}
