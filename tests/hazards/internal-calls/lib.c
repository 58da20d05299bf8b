#include "../check.h"

KEEP static long local_step(long x)
{
	return MIX(x) + 1;
}

KEEP __attribute__((visibility("hidden"))) long hidden_step(long x)
{
	return MIX(x) + 2;
}

KEEP long exported_step(long x)
{
	return MIX(x);
}

long entry(long x)
{
	return hidden_step(x) - local_step(x) + exported_step(x) - 1;
}
