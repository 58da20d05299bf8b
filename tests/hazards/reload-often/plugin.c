#include "../check.h"

#define FOUR(x) x x x x

KEEP long add_one(long x)
{
	return x + 1;
}

long add_many(long x)
{
	FOUR(FOUR(FOUR(FOUR(x = add_one(x);))))
	NOT_TAIL();
	return x;
}
