/* A library whose profile outgrows a small file: call_widely calls work from 10,000 call sites. */
#include "../check.h"

#define TEN(x) x x x x x x x x x x

KEEP long work(long x)
{
	NOT_TAIL(); /* or clang drops the calls */
	return MIX(x);
}

long call_widely(void)
{
	TEN(TEN(TEN(TEN(work(1);))))
	return MIX(2);
}
