#include "../check.h"

#include <sched.h>
#include <signal.h>

long work(long);

static char stack[1 << 18];

KEEP static int busy(void *unused)
{
	REPEAT(work, 30000000);
	return 0;
}

int main(void)
{
	pid_t child = clone(busy, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL);

	CHECK(child > 0);
	busy(NULL);
	CHECK(reap(child) == 0);
	puts("ok");
}
