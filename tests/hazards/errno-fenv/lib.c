#include "../check.h"
#include <errno.h>

int swap_errno(int value)
{
	int old = errno;
	errno = value;
	return old;
}
