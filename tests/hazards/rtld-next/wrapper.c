#include "../check.h"
#include <dlfcn.h>

KEEP void *find_next(const char *name)
{
	return dlsym(RTLD_NEXT, name);
}

long work(long x)
{
	long (*next)(long) = (long (*)(long))find_next("work");
	CHECK(next && next != work);
	return next(x - 1);
}
