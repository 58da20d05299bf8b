#include "../check.h"
#include <malloc.h>

enum {
	COUNT = 4000,
	SIZE = 1000
};

long work(long);

int main(void)
{
	static void *volatile blocks[COUNT];
	const char *start = sbrk(0);

	REPEAT(work, 100);
	for (int i = 0; i < COUNT; i++)
		CHECK((blocks[i] = malloc(SIZE)));
	long grown = (char *)sbrk(0) - start;

	for (int i = COUNT; i-- > 0;)
		free(blocks[i]);
	malloc_trim(0);
	printf("grew: %d\n", grown > COUNT * SIZE / 2);
	printf("shrank: %d\n", (char *)sbrk(0) - start < grown);
}
