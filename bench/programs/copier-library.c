/* Nearly all of its time is in memcpy, and goes with COPIES. */
#include <string.h>

static char from[1 << 16], to[1 << 16];

void copy_blocks(size_t size)
{
	for (int i = 0; i < 10 * COPIES; i++) {
		memcpy(to, from, size);
		__asm__ volatile("" ::"r"(to), "r"(from) : "memory");
	}
}
