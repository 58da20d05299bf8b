#include "../check.h"

long work(long x)
{
	return MIX(x);
}

void finish(void)
{
	puts("ending");
	fflush(stdout);
	_exit(7);
}
