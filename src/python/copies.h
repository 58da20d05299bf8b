/* src/python/copies.h: follows pointers through the interpreter's memory with few system calls. A walk starts
 * by copying, all at once, what the last one used: most frames are still where they were. */
#ifndef SRC_PYTHON_COPIES_H
#define SRC_PYTHON_COPIES_H

#include "src/base/peek.h"

enum {
	COPIES_MAX = 512,
	COPY_SIZE_MAX = 512,
};

struct copies {
	uintptr_t stack_low, stack_high; /* the part of the thread's own stack that is in use */
	size_t count, size, latest;
	struct piece pieces[COPIES_MAX];
	uint32_t offsets[COPIES_MAX];
	bool used[COPIES_MAX];
	_Alignas(8) uint8_t spare[COPY_SIZE_MAX], bytes[96 << 10];
};

/* Starts a walk. What lies between STACK_LOW and STACK_HIGH must be readable, and is read in place. */
void copies_renew(struct copies *copies, uintptr_t stack_low, uintptr_t stack_high);

/* The SIZE bytes at ADDRESS, good until the next call; zeros if they cannot be read. WITH_PAGE says that the
 * bytes before them are likely to be wanted next. */
const uint8_t *copies_get(struct copies *copies, uintptr_t address, size_t size, bool with_page);

static inline uintptr_t word_at(const uint8_t *copy, size_t offset)
{
	return *(const uintptr_t *)(copy + offset);
}

static inline uint32_t int_at(const uint8_t *copy, size_t offset)
{
	return *(const uint32_t *)(copy + offset);
}

#endif
