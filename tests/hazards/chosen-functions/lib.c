#include "../check.h"

KEEP long parse_fast(long x)
{
	return MIX(x);
}
KEEP long parse_slowly(long x)
{
	return MIX(x);
}
KEEP long emit(long x)
{
	return MIX(x);
}
KEEP long emit_more(long x)
{
	return MIX(x);
}
