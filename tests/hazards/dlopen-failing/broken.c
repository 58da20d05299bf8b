#include "../check.h"

long missing(long);

long work(long x)
{
	return missing(x) + 1;
}
