#include "../check.h"

KEEP long work(long x)
{
	return MIX(x);
}

void outer(void)
{
	REPEAT(work, 100);
}
