#include "../check.h"
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

long work(long), through(long (*)(long), long);

static sigjmp_buf landing;
static volatile long landed;

static void on_alarm(int signal)
{
	siglongjmp(landing, 1);
}

static long same(long x)
{
	return x;
}

int main(void)
{
	struct itimerval once = { .it_value = { 0, 50 } };

	signal(SIGALRM, on_alarm);
	sigsetjmp(landing, 1);
	if (landed++ < 1000) {
		CHECK(setitimer(ITIMER_REAL, &once, NULL) == 0);
		for (;;)
			REPEAT(work, 1000);
	}
	for (long i = 0; i < 1000; i++)
		CHECK(through(same, i) == i + 1001);
	puts("ok");
}
