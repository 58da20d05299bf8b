#include "../check.h"

long visit(void (*yield)(void), long x)
{
	yield();
	return MIX(x);
}

long visit_negated(void (*yield)(void), long x)
{
	yield();
	return -MIX(x);
}
