#include "../check.h"

long pong(long);

KEEP long ping(long n)
{
	return n ? pong(n - 1) + 1000 : 0;
}

KEEP long pong(long n)
{
	return n ? ping(n - 1) + 1 : 0;
}
