#include "../check.h"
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

	/* Borrows the C library's way back from a handler. */
	signal(SIGUSR1, count);
	CHECK(syscall(SYS_rt_sigaction, SIGUSR1, NULL, &own, 8) == 0);
	use_cpu(20);
	CHECK(syscall(SYS_rt_sigaction, 33, &own, &old, 8) == 0);
	CHECK(old.handler == SIG_DFL || old.handler == SIG_IGN);
	REPEAT(work, 1000);
	use_cpu(30);
	CHECK(syscall(SYS_tgkill, getpid(), getpid(), 33) == 0 && received == 1);
	puts("ok");
}
