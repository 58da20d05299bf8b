/* The interpreter keeps it under a pthread key. Where the key's number lies differs by version and CPU, so
 * each of the thread's keys is asked instead whether its value is a state that names this thread. */
#include "src/python/thread-state.h"

#include "src/base/sys.h"

/* glibc's struct pthread holds the first block of values, and right after it the pointers to all blocks. */
enum {
	KEYS_IN_BLOCK = 32,
	KEY_SIZE = 16,
	KEY_VALUE = 8,
	BLOCK_SIZE = KEYS_IN_BLOCK * KEY_SIZE,
	BLOCKS = 32,
	DESCRIPTOR_REACH = 2560, /* it starts or ends at the thread pointer */
};

_Static_assert((int)BLOCK_SIZE <= COPY_SIZE_MAX && (int)PYTHON_THREAD_MAX <= COPY_SIZE_MAX,
               "copies are too small");

/* The first of those pointers shows where they are: no other word holds its own address less a block. */
static uintptr_t find_blocks(struct copies *copies, uintptr_t self)
{
	static intptr_t known_offset;

	for (uintptr_t at = self + DESCRIPTOR_REACH; !known_offset && at > self - DESCRIPTOR_REACH;
	     at -= sizeof at)
		if (word_at(copies_get(copies, at, sizeof at, true), 0) == at - BLOCK_SIZE)
			known_offset = (intptr_t)(at - self);
	return known_offset ? self + (uintptr_t)known_offset : 0;
}

static const uint8_t *state_in_block(const struct python_layout *layout, struct copies *copies,
                                     uintptr_t block, uintptr_t self)
{
	for (size_t i = 0; i < KEYS_IN_BLOCK; i++) {
		uintptr_t value =
		        word_at(copies_get(copies, block, BLOCK_SIZE, false), i * KEY_SIZE + KEY_VALUE);
		const uint8_t *state =
		        value > UINT16_MAX ? copies_get(copies, value, PYTHON_THREAD_MAX, false) : NULL;

		if (state && self - word_at(state, layout->thread.id) <= DESCRIPTOR_REACH)
			return state;
	}
	return NULL;
}

const uint8_t *python_thread_state(const struct python_layout *layout, struct copies *copies)
{
	uintptr_t self = arch_thread_pointer(), blocks = find_blocks(copies, self);
	const uint8_t *state = NULL;

	for (size_t i = 0; blocks && !state && i < BLOCKS; i++) {
		uintptr_t block =
		        word_at(copies_get(copies, blocks, BLOCKS * sizeof block, false), i * sizeof block);

		if (block)
			state = state_in_block(layout, copies, block, self);
	}
	return state;
}
