#include "../check.h"

long work(long), through(long (*)(long), long);

static pid_t child;

static long fork_here(long x)
{
	child = fork();
	return x;
}

static void both_go_on(void)
{
	CHECK(child >= 0);
	REPEAT(work, 1000);
	if (child == 0)
		exit(7);
	CHECK(reap(child) == 7);
}

int main(void)
{
	REPEAT(work, 100); /* the children must not report these again */
	child = fork();
	both_go_on();
	CHECK(through(fork_here, 5) == 1006);
	both_go_on();
	puts("ok");
}
