#include "../check.h"
#include <setjmp.h>

long work(long), outer(long (*)(long), long);

static jmp_buf plain;
static sigjmp_buf with_mask;
static long landed;

static long jump(long x)
{
	longjmp(plain, x);
}
static long jump_with_mask(long x)
{
	siglongjmp(with_mask, x);
}

static long jump_often(long x)
{
	while (landed < 900000) {
		if (setjmp(plain) == 0)
			CHECK(outer(jump, 0) && !"returned");
		landed++;
	}
	while (landed < 1000000) {
		if (sigsetjmp(with_mask, 1) == 0)
			CHECK(outer(jump_with_mask, 0) && !"returned");
		landed++;
	}
	return x;
}

int main(void)
{
	CHECK(outer(jump_often, 5) == 2007);
	CHECK(landed == 1000000);
	REPEAT(work, 10);
	puts("ok");
}
