#include "../check.h"

static long calls;

KEEP long work(long x)
{
	return MIX(x);
}

long entry(long x)
{
	CHECK(x == calls++);
	return work(x);
}
