#include "../check.h"
#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>

long work(long);

int main(void)
{
	struct signalfd_siginfo info;
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	int fd = signalfd(-1, &all, SFD_NONBLOCK);
	CHECK(fd >= 0);

	REPEAT(work, 1000);
	use_cpu(30);
	CHECK(read(fd, &info, sizeof info) == -1 && errno == EAGAIN);
	raise(SIGRTMIN);
	REPEAT(work, 1000);
	use_cpu(30);
	CHECK(sigwaitinfo(&all, NULL) == SIGRTMIN);
	CHECK(sigtimedwait(&all, NULL, &(struct timespec){ 0 }) == -1 && errno == EAGAIN);
	puts("ok");
}
