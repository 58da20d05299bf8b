#include "../check.h"
#include <signal.h>
#include <sys/time.h>

void spin_until(volatile int *, int);

static volatile int ticks;

static void on_tick(int signal)
{
	ticks++;
}

int main(void)
{
	struct sigaction action = { .sa_handler = on_tick }, old_action;
	struct itimerval timer = { { 0, 4000 }, { 0, 4000 } }, off = { 0 }, old_timer;

	CHECK(sigaction(SIGPROF, &action, &old_action) == 0);
	CHECK(old_action.sa_handler == SIG_DFL);
	CHECK(setitimer(ITIMER_PROF, &timer, &old_timer) == 0);
	CHECK(!timerisset(&old_timer.it_value));

	for (int i = 1; i <= 20; i++)
		spin_until(&ticks, i);

	CHECK(setitimer(ITIMER_PROF, &off, &old_timer) == 0);
	CHECK(old_timer.it_interval.tv_usec == 4000);
	puts("ok");
}
