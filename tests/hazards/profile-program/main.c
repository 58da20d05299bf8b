#include "../check.h"

long work(long);

KEEP static long own(long x)
{
	return work(x + 1) - MIX(1) + 7;
}

int main(void)
{
	REPEAT(own, 500);
	puts("ok");
}
