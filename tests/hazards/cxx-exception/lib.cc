#include "../check.h"
#include "api.h"

extern "C" {

KEEP long work(long x)
{
	return MIX(x);
}

void fail(long code, long *destroyed)
{
	Guard guard{ destroyed };
	throw Error{ code };
}

/* These two leave by tail calls. */
KEEP void second_hop(Callback *callback, long code, long *destroyed)
{
	callback(code + 1000, destroyed);
}
KEEP void first_hop(Callback *callback, long code, long *destroyed)
{
	second_hop(callback, code + 2000, destroyed);
}

KEEP void guarded(Callback *callback, long code, long *destroyed)
{
	Guard guard{ destroyed };
	first_hop(callback, code, destroyed);
}

void rethrower(Callback *callback, long code, long *destroyed)
{
	try {
		guarded(callback, code, destroyed);
	} catch (Error &error) {
		error.code = work(error.code);
		throw;
	}
}
}
