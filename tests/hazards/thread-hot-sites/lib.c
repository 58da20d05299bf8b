#include "../check.h"

#define FOUR(x) x x x x

/* Protected, so that calls of it are direct. */
__attribute__((visibility("protected"))) KEEP long near(long x)
{
	return MIX(x);
}

KEEP long far(long x)
{
	return MIX(x);
}

/* Padding of changing length puts calls at every place in a word. */
#define PAIR                                                                                                 \
	sum += near(x);                                                                                      \
	__asm__ volatile("nop");                                                                             \
	sum += far(x);
#define SHIFTED_PAIRS FOUR(PAIR) __asm__ volatile("nop");

/* Calls each of the two from 64 sites. */
long sweep(long x)
{
	long sum = 0;

	FOUR(FOUR(SHIFTED_PAIRS))
	return sum;
}
