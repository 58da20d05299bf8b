#include "../check.h"
#include <sys/mman.h>

pid_t split(void);

int main(void)
{
	size_t size = (size_t)MEGABYTES << 20;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(memory != MAP_FAILED);
	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += 4096)
		memory[at] = 1;
	for (int i = 0; i < 10; i++) {
		pid_t child = split();
		if (child == 0)
			_exit(0);
		CHECK(reap(child) == 0);
	}
	puts("ok");
}
