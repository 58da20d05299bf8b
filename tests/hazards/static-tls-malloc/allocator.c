#include "../check.h"
#include <time.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);

/* As large as jemalloc's. */
static __thread volatile size_t cache[400];

void *malloc(size_t size)
{
	cache[size % 400]++;
	return __libc_malloc(size);
}

/* The loader calls this early. jemalloc then reads its settings and the clock. */
void *calloc(size_t count, size_t size)
{
	struct timespec now;

	CHECK(getenv("ALLOCATOR_SETTING") && clock_gettime(CLOCK_MONOTONIC, &now) == 0);
	return __libc_calloc(count, size);
}
