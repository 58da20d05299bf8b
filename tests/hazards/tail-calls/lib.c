#include "../check.h"

long pong(long, long);

KEEP long ping(long n, long sum)
{
	return n ? pong(n - 1, sum + 1000) : sum;
}

KEEP long pong(long n, long sum)
{
	return n ? ping(n - 1, sum + 1) : sum;
}
