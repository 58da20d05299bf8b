#include "../check.h"

long scale(long), old_scale(long), work(long), labour(long);
__asm__(".symver old_scale, scale@V1");

int main(void)
{
	for (long i = 0; i < 100; i++)
		CHECK(old_scale(i) == -MIX(i));
	REPEAT(scale, 200);
	for (long i = 0; i < 30; i++)
		CHECK(work(i) == MIX(i) + 1);
	for (long i = 0; i < 40; i++)
		CHECK(labour(i) == MIX(i) + 1);
	puts("ok");
}
