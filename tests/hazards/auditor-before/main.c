#include "../check.h"

long work(long), through(long (*)(long), long);

static long same(long x)
{
	return x;
}

int main(void)
{
	REPEAT(work, 1000);
	CHECK(through(same, 0) == -1);
	puts("ok");
}
