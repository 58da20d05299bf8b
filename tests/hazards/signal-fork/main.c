#include "../check.h"
#include <signal.h>
#include <sys/time.h>

long work(long), through(long (*)(long), long);

static volatile pid_t child;

static long call_a_little(long x)
{
	REPEAT(work, 1000);
	return x;
}

static void on_alarm(int signal)
{
	if ((child = fork()) == 0)
		_exit(through(call_a_little, 0) == 1001 ? 7 : 1);
}

static long call_until_forked(long x)
{
	child = -1;
	CHECK(setitimer(ITIMER_REAL, &(struct itimerval){ .it_value = { 0, 300 } }, NULL) == 0);
	while (child < 0)
		REPEAT(work, 100);
	return x;
}

int main(void)
{
	signal(SIGALRM, on_alarm);
	for (long i = 0; i < 30; i++) {
		CHECK(through(call_until_forked, i) == i + 1001);
		CHECK(reap(child) == 7);
	}
	puts("ok");
}
