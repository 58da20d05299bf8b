#include "../check.h"

extern "C" {

KEEP void fail(long code)
{
	throw code;
}

long survive(long x)
{
	try {
		fail(MIX(x));
	} catch (long code) {
		return code;
	}
	return 0;
}
}
