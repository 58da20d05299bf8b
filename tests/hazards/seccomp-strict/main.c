#include "../check.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

long work(long);

int main(void)
{
	REPEAT(work, 1000);
	prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT); /* refused under a filter */
	REPEAT(work, 1000);
	CHECK(write(1, "ok\n", 3) == 3);
	syscall(SYS_exit, 0);
}
