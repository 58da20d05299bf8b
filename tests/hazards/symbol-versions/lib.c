#include "../check.h"

long scale_v1(long x)
{
	return -MIX(x);
}
__asm__(".symver scale_v1, scale@V1");

long scale_v2(long x)
{
	return MIX(x);
}
__asm__(".symver scale_v2, scale@@V2");

long work(long x)
{
	return MIX(x) + 1;
}
long labour(long) __attribute__((alias("work")));
