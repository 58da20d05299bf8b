#include "../check.h"

long work(long x)
{
	return MIX(x);
}

KEEP long inner(long (*callback)(long), long x)
{
	return callback(x + 1000) + 1;
}

long outer(long (*callback)(long), long x)
{
	return inner(callback, x + 1000) + 1;
}
