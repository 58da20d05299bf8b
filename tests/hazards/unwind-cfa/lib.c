#include "../check.h"
#include <unwind.h>

/* Calls back, so that an unwinder passes from this frame to its caller's. */
long through(long (*callback)(long), long x)
{
	return callback(x) + 1;
}
