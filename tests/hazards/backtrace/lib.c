#include "../check.h"

KEEP long inner(long (*callback)(long), long x)
{
	return callback(x + 1000) + 1;
}

KEEP long middle(long (*callback)(long), long x)
{
	return inner(callback, x + 1000) + 1;
}

long outer(long (*callback)(long), long x)
{
	return middle(callback, x + 1000) + 1;
}
