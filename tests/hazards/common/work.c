/* The library of the cases that need only something to call. */
#include "../check.h"

KEEP long work(long x)
{
	return MIX(x);
}

long through(long (*callback)(long), long x)
{
	return callback(x + 1000) + 1;
}
