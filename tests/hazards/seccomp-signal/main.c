#include "../check.h"
#include "../common/filter.h"

#include <signal.h>
#include <sys/time.h>

long work(long);

static volatile int ticks;

static void on_tick(int signal)
{
	stack_t current;

	sigaltstack(NULL, &current);
	ticks++;
}

int main(void)
{
	stack_t current;

	REPEAT(work, 100);
	forbid(NEEDED_BY_RECORDER);
	signal(SIGALRM, on_tick);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 200 }, { 0, 200 } }, NULL);
	while (ticks < 3000)
		sigaltstack(NULL, &current);
	puts("ok");
}
