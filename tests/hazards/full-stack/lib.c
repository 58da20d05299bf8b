#include "../check.h"

void burn(long rounds)
{
	for (volatile long i = 0; i < rounds; i++)
		continue;
}
