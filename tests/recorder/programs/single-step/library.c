#include "single-step.h"

void warm_up(long *calls)
{
	__atomic_fetch_add(calls, 1, __ATOMIC_RELAXED);
}

KEEP long inner(long *calls, long x)
{
	__atomic_fetch_add(calls, 1, __ATOMIC_RELAXED);
	return MIX(x);
}

KEEP long leaves_by_tail_call(long *calls, long x)
{
	__atomic_fetch_add(calls, 1, __ATOMIC_RELAXED);
	return inner(calls, x + 1);
}

long outer(long *calls, long (*callback)(long), long a, long b, long c, long d, double x, double y)
{
	__atomic_fetch_add(calls, 1, __ATOMIC_RELAXED);
	return callback(a) + 2 * b + 3 * c + 5 * d + (long)(7 * x + 11 * y);
}

/* Only a library's own call instructions are redirected. */
long calls_directly(long *calls, long x)
{
	__atomic_fetch_add(calls, 1, __ATOMIC_RELAXED);
	return inner(calls, x) + 1;
}
