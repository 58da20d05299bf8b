#include "../check.h"

void spin_until(volatile int *ticks, int target)
{
	for (volatile long spins = 0; *ticks < target; spins++)
		continue;
}
