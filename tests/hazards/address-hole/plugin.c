#include "../check.h"

char room[MEGABYTES << 20];

long mix(long x)
{
	return MIX(x);
}
