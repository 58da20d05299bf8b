#include "../check.h"
#include <stdatomic.h>

static _Alignas(16) char arena[64 << 20];
static atomic_size_t used;
atomic_long allocations;

/* Blocks are never reused, so they start zeroed.  Each follows its size. */
static void *take(size_t size)
{
	size_t start = atomic_fetch_add(&used, (size + 31) & ~15UL);
	CHECK(start + size + 16 <= sizeof arena);
	allocations++;
	*(size_t *)(arena + start) = size;
	return arena + start + 16;
}

void *malloc(size_t size)
{
	return take(size);
}
void *calloc(size_t n, size_t size)
{
	return take(n * size);
}
void free(void *block)
{
	CHECK(!block || (size_t)((char *)block - arena) < sizeof arena);
}

void *realloc(void *block, size_t size)
{
	size_t old = block ? ((size_t *)block)[-2] : 0;
	void *fresh = take(size);
	return old ? memcpy(fresh, block, old < size ? old : size) : fresh;
}

long work(long x)
{
	return MIX(x);
}
