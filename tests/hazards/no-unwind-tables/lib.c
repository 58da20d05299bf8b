#include "../check.h"

KEEP long work(long x)
{
	return MIX(x);
}

KEEP static long helper(long x)
{
	return work(x);
}

void outer(void)
{
	REPEAT(helper, 100);
}
