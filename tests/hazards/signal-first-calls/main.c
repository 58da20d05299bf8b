#include "../check.h"
#include <signal.h>
#include <sys/time.h>

long work(long), call_widely(void);

static volatile long handled;

#define SITE(n)                                                                                              \
	case n:                                                                                              \
		CHECK(work(n) == MIX(n));                                                                    \
		break;
#define FOUR(n) SITE(n) SITE(n + 1) SITE(n + 2) SITE(n + 3)
#define SIXTEEN(n) FOUR(n) FOUR(n + 4) FOUR(n + 8) FOUR(n + 12)

static void on_alarm(int signal)
{
	switch (handled++ % 64) {
		SIXTEEN(0) SIXTEEN(16) SIXTEEN(32) SIXTEEN(48)
	}
}

int main(void)
{
	struct itimerval often = { { 0, 100 }, { 0, 100 } };
	long rounds = 0;

	signal(SIGALRM, on_alarm);
	CHECK(setitimer(ITIMER_REAL, &often, NULL) == 0);
	for (; handled < 200; rounds++)
		call_widely();
	signal(SIGALRM, SIG_IGN);
	expect_calls("work", 10000 * rounds + handled);
	puts("ok");
}
