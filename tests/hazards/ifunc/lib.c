#include "../check.h"

static int resolved;

static long work_body(long x)
{
	return MIX(x);
}

__attribute__((used)) static long (*choose_work(void))(long)
{
	resolved++;
	return work_body;
}

long work(long) __attribute__((ifunc("choose_work")));

int times_resolved(void)
{
	return resolved;
}
