#include "../check.h"

#ifdef __x86_64__
#define JUMP "jmp"
#else
#define JUMP "b"
#endif

long long_way(long x)
{
	__asm__ volatile(JUMP " 1f\n .rept 200000\n nop\n .endr\n1:");
	return MIX(x);
}
