#include "../check.h"

long answer = 42;

long work(long x)
{
	return MIX(x);
}

int is_work(long (*function)(long))
{
	return function == work;
}
