#include "src/base/peek.h"

#include "src/base/string.h"
#include "src/base/sys.h"

#include <linux/prctl.h>

enum {
	SMALLEST_PAGE = 4096,
	PAGES_REMEMBERED = 32,
};

static bool refused;

/* A filter cannot be read back, and might kill the process for asking. One may be installed at any time. */
bool peek_is_by_kernel(void)
{
	long filtering = refused ? 1 : SYS(prctl, PR_GET_SECCOMP);

	if (filtering && filtering != -EINVAL)
		refused = true;
	return !refused;
}

/* The process writes to itself, since the kernel pins the pages of the remote side only: a piece costs tens
 * of nanoseconds, where process_vm_readv takes a microsecond. The id is asked for each time, as one kept from
 * before a fork would be another process's. */
static long copy_by_kernel(void *to, size_t size, const struct piece *pieces, size_t count)
{
	struct piece whole = { (uintptr_t)to, size };
	long self = SYS(gettid);

	return self < 0 ? self : SYS(process_vm_writev, self, pieces, count, &whole, 1, 0);
}

static long copy_by_trying(uint8_t *to, const struct piece *pieces, size_t count)
{
	uintptr_t tried[PAGES_REMEMBERED] = { 0 };
	size_t copied = 0;

	for (const struct piece *piece = pieces; piece < pieces + count; copied += piece++->size) {
		for (uintptr_t page = round_down(piece->address, SMALLEST_PAGE);
		     piece->size && page < piece->address + piece->size; page += SMALLEST_PAGE) {
			uintptr_t *slot = &tried[page / SMALLEST_PAGE % PAGES_REMEMBERED];

			if (!page || (*slot != page && !sys_readable(page)))
				return (long)copied;
			*slot = page;
		}
		memcpy(to + copied, (const void *)piece->address, piece->size);
	}
	return (long)copied;
}

/* Returns how many bytes came before the first that cannot be read, or less than 0 for none. */
static long copy(void *to, size_t size, const struct piece *pieces, size_t count)
{
	if (peek_is_by_kernel()) {
		long copied = copy_by_kernel(to, size, pieces, count);

		if (copied >= 0 || copied == -EFAULT || copied == -ENOMEM)
			return copied;
		refused = true;
	}
	return copy_by_trying(to, pieces, count);
}

static bool is_in_user_space(struct piece piece)
{
	/* One address that no process can have would fail the whole call. */
	const uintptr_t end = (1UL << ARCH_ADDRESS_BITS) - SMALLEST_PAGE;

	return piece.address < end && piece.size <= end - piece.address;
}

bool peek_pieces(void *to, const struct piece *pieces, size_t count)
{
	const struct piece *end = pieces + count;
	uint8_t *at = to;
	bool whole = true;

	while (pieces < end) {
		size_t run = 0, size = 0;

		while (pieces + run < end && is_in_user_space(pieces[run]))
			size += pieces[run++].size;

		long copied = size ? copy(at, size, pieces, run) : 0;

		for (; run && copied >= (long)pieces->size; run--, pieces++) {
			copied -= (long)pieces->size;
			at += pieces->size;
		}
		if (pieces < end) {
			memset(at, 0, pieces->size);
			at += pieces++->size;
			whole = false;
		}
	}
	return whole;
}
