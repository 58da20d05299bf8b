/* src/base/peek.h: reads memory that may not be there. Safe in a signal handler.
 * The kernel does the copying, so no address can fault, whatever other threads unmap meanwhile. An emulator
 * lacks that call and a seccomp filter may forbid it: each page is then tried just before it is read. */
#ifndef SRC_BASE_PEEK_H
#define SRC_BASE_PEEK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	PEEK_PIECES_MAX = 1024
};

/* Laid out as a struct iovec. */
struct piece {
	uintptr_t address;
	size_t size;
};

/* Whether the kernel does the copying. If not, keep from memory that another thread may be unmapping. */
bool peek_is_by_kernel(void);

/* Copies the pieces end to end, in one system call if all can be read. Any other becomes zeros, and the
 * result is then false. */
bool peek_pieces(void *to, const struct piece *pieces, size_t count);

static inline bool peek(void *to, uintptr_t address, size_t size)
{
	return peek_pieces(to, &(struct piece){ address, size }, 1);
}

#endif
