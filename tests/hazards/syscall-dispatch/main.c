#include "../check.h"
#include <signal.h>
#include <sys/prctl.h>

/* Linux 5.11 */
#ifndef PR_SET_SYSCALL_USER_DISPATCH
#define PR_SET_SYSCALL_USER_DISPATCH 59
#define PR_SYS_DISPATCH_ON 1
#define SYSCALL_DISPATCH_FILTER_ALLOW 0
#define SYSCALL_DISPATCH_FILTER_BLOCK 1
#endif

long work(long);

static volatile char selector = SYSCALL_DISPATCH_FILTER_ALLOW;

static void on_sys(int signal)
{
	selector = SYSCALL_DISPATCH_FILTER_ALLOW;
	CHECK(!"the program made no system call");
}

int main(int argc, char **argv)
{
	signal(SIGSYS, on_sys);
	REPEAT(work, 1);
	CHECK(prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0, 0, &selector) == 0);
	selector = SYSCALL_DISPATCH_FILTER_BLOCK;
	for (volatile long i = 0; i < 100000000; i++) /* "foreign" code that only computes */
		;
	selector = SYSCALL_DISPATCH_FILTER_ALLOW;
	puts("ok");
}
