#include "../check.h"

long work(long);

long NAME(long x)
{
	return work(x) + OFFSET;
}
