#include "../check.h"

extern "C" long fail(long x)
{
	if (x % 2)
		throw x;
	return MIX(x);
}
