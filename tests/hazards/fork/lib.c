#include "../check.h"

long work(long x)
{
	return MIX(x);
}

long through(long (*callback)(long), long x)
{
	return callback(x + 1000) + 1;
}
