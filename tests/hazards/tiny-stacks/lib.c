#include "../check.h"

long work(long x)
{
	return MIX(x);
}
