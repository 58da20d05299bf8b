#include "../check.h"
#include <sys/mman.h>

long through(long (*)(long), long);

#ifdef __aarch64__
/* str x30, [sp, -16]!; blr x2; ldr x30, [sp], 16; ret */
static const unsigned code[] = { 0xf81f0ffe, 0xd63f0040, 0xf84107fe, 0xd65f03c0 };
#else
/* push %rbx; call *%rdx; pop %rbx; ret */
static const unsigned char code[] = { 0x53, 0xff, 0xd2, 0x5b, 0xc3 };
#endif

static long slow_at_first(long x)
{
	if (x == 1000)
		use_cpu(5);
	return x;
}

int main(void)
{
	for (int round = 0; round < 10; round++) {
		void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		CHECK(page != MAP_FAILED);
		memcpy(page, code, sizeof code);
		__builtin___clear_cache(page, (char *)page + sizeof code);
		CHECK(mprotect(page, 4096, PROT_READ | PROT_EXEC) == 0);
		for (long i = 0; i < 200; i++)
			CHECK(((long (*)(void *, long, void *))page)(slow_at_first, i, through) == i + 1001);
		munmap(page, 4096);
	}
	puts("ok");
}
