#include "../check.h"

long work(long), through(long (*)(long), long);

int main(void)
{
	long (*volatile pointer)(long) = work;

	CHECK(memcmp((void *)pointer, "\xf3\x0f\x1e\xfa", 4) == 0);
	REPEAT(work, 900);
	REPEAT(pointer, 1000);
	for (long i = 0; i < 100; i++)
		CHECK(through(pointer, i) == MIX(i + 1000) + 1);
	puts("ok");
}
