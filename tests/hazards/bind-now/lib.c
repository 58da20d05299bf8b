#include "../check.h"

KEEP long work(long x)
{
	return MIX(x);
}

long outer(long x)
{
	return work(x) + work(x + 1) - MIX(x + 1);
}
