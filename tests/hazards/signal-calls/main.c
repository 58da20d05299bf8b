#include "../check.h"
#include <signal.h>
#include <sys/time.h>

#ifndef STACK_STORAGE
#define STACK_STORAGE static
#endif

long work(long), through(long (*)(long), long);

static volatile long handled;

static long callback(long x)
{
	return work(x) + 1;
}

KEEP static void call_both(long x)
{
	CHECK(work(x) == MIX(x));
	CHECK(through(callback, x) == MIX(x + 1000) + 2);
}

static void on_alarm(int signal)
{
	call_both(signal);
	handled++;
}

int main(void)
{
	STACK_STORAGE char alternate[32 << 10];
	struct sigaction action = { .sa_handler = on_alarm, .sa_flags = HANDLER_FLAGS };
	struct itimerval often = { { 0, 100 }, { 0, 100 } };
	long rounds = 0;

	if (action.sa_flags & SA_ONSTACK)
		CHECK(sigaltstack(&(stack_t){ .ss_sp = alternate, .ss_size = sizeof alternate }, NULL) == 0);
	CHECK(sigaction(SIGALRM, &action, NULL) == 0);
	CHECK(setitimer(ITIMER_REAL, &often, NULL) == 0);
	while (handled < 2000)
		call_both(rounds++);
	signal(SIGALRM, SIG_IGN);
	expect_calls("work", 2 * (rounds + handled));
	expect_calls("through", rounds + handled);
	puts("ok");
}
