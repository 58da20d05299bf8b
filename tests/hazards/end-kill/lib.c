#include "../check.h"
#include <signal.h>

long work(long x)
{
	return MIX(x);
}

void finish(void)
{
	puts("ending");
	fflush(stdout);
	kill(getpid(), SIGKILL);
}
