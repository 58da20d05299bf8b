#include "../check.h"
#include <signal.h>

void burn(long);

int main(void)
{
	sigset_t all, before, after, pending;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	sigprocmask(SIG_SETMASK, NULL, &before);
	for (int i = 0; i < 10; i++)
		burn(10000);
	sigprocmask(SIG_SETMASK, NULL, &after);
	sigpending(&pending);
	for (int signal = 1; signal < NSIG; signal++) {
		CHECK(sigismember(&after, signal) == sigismember(&before, signal));
		CHECK(sigismember(&pending, signal) != 1);
	}
	puts("ok");
}
