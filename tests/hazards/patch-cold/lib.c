#include "../check.h"

long complaints;

KEEP __attribute__((cold)) long complain(long x)
{
	complaints++;
	return x;
}

long framed(long x)
{
	volatile long kept[4] = { x, 1, 2, 3 };

	if (x % 4 == 0)
		kept[1] = complain(kept[2]) - 1;
	return MIX(kept[0]) + kept[1] - 1;
}

/* Its cold part has the unwind rule of a function's entry, since the locals lie below the stack pointer. */
long leaf(long x)
{
	volatile long kept[12];

	for (int i = 0; i < 12; i++)
		kept[i] = x + i;
	if (x % 4)
		return MIX(kept[0]);
rare:
	__attribute__((cold, unused));
	for (int i = 0; i < 12; i++)
		if (kept[i] != x + i)
			return -1;
	return MIX(kept[11] - 11);
}
