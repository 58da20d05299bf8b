#include "../check.h"
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>

long work(long);

static char stack[1 << 16];

static int call(void *unused)
{
	REPEAT(work, 1000);
	return 0;
}

int main(void)
{
	char *nothing = mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	call(NULL);
	CHECK(reap(clone(call, stack + sizeof stack, CLONE_VM | CLONE_SETTLS | SIGCHLD, NULL, NULL,
	                 nothing + (1 << 19))) == 0);
	call(NULL);
	puts("ok");
}
