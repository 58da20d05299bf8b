#include "../check.h"

KEEP long work(long x)
{
	return -MIX(x);
}

long entry(long x)
{
	return work(x) + 1;
}
