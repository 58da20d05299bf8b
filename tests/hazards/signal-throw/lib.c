#include "../check.h"

long load(const long *pointer)
{
	return MIX(*pointer);
}
