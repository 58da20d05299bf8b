#include "../check.h"
#include <time.h>

void burn(long microseconds)
{
	clock_t end = clock() + microseconds;
	while (clock() < end)
		for (volatile int i = 0; i < 100000; i++)
			continue;
}
