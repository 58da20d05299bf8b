#include "../check.h"

#define EACH(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10)
#define LOAD(n)                                                                                              \
	long whole##n = numbers[n];                                                                          \
	double real##n = whole##n;
#define PIN(n)                                                                                               \
	__asm__ volatile("" : "+r"(whole##n));                                                               \
	real##n += 1;
#define ADD(n) +whole##n + (long)real##n

__attribute__((noinline)) long step(long x)
{
	NOT_TAIL();
	return x + 1000;
}

long juggle(const long *numbers)
{
	long sum = 0;

	EACH(LOAD)
	while (sum < 1000000) {
		sum = step(sum);
		EACH(PIN)
	}
	return sum EACH(ADD);
}
