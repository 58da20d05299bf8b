/* usage: copier TURNS
 * Takes turns at its own work and at that of its library. */
#include <stdlib.h>

void copy_blocks(size_t size);

int main(int argc, char **argv)
{
	unsigned long value = 1;

	for (long turns = argc == 2 ? atol(argv[1]) : 0; turns > 0; turns--) {
		for (int i = 0; i < 40000; i++) {
			value *= 6364136223846793005UL;
			__asm__ volatile("" : "+r"(value));
		}
		copy_blocks(1 << 16);
	}
	return 0;
}
