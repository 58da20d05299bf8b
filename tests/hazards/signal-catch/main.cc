#include "../check.h"
#include <signal.h>
#include <sys/time.h>

extern "C" long work(long);

static volatile sig_atomic_t caught;

static void arm_timer()
{
	itimerval once = { { 0, 0 }, { 0, 300 } };

	setitimer(ITIMER_REAL, &once, nullptr);
}

static void on_alarm(int)
{
	try {
		throw 1;
	} catch (int) {
		caught = caught + 1;
	}
	if (caught < 200)
		arm_timer();
}

int main()
{
	long calls = 0;

	signal(SIGALRM, on_alarm);
	raise(SIGALRM);
	for (; caught < 200; calls++)
		CHECK(work(calls) == MIX(calls));
	expect_calls("work", calls);
	puts("ok");
}
