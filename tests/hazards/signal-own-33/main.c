#include "../check.h"
#include <dlfcn.h>
#include <signal.h>
#include <sys/syscall.h>

long work(long);

struct kernel_action {
	void (*handler)(int);
	unsigned long flags, restorer, mask;
};

static volatile int received;

static void count(int number)
{
	received++;
}

int main(void)
{
	struct kernel_action own, old;
	Dl_info found;

	/* Borrows the C library's way back from a handler. */
	signal(SIGUSR1, count);
	CHECK(syscall(SYS_rt_sigaction, SIGUSR1, NULL, &own, 8) == 0);
	use_cpu(20);
	CHECK(syscall(SYS_rt_sigaction, 33, &own, &old, 8) == 0);
	/* Before 2.34, libpthread sets its own at the start. */
	CHECK(old.handler == SIG_DFL || old.handler == SIG_IGN ||
	      (dladdr(old.handler, &found) && strstr(found.dli_fname, "libpthread")));
	REPEAT(work, 1000);
	use_cpu(30);
	CHECK(syscall(SYS_tgkill, getpid(), getpid(), 33) == 0 && received == 1);
	puts("ok");
}
