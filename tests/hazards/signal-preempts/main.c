#include "../check.h"
#include <signal.h>
#include <sys/time.h>
#include <ucontext.h>

enum {
	TASKS = 12,
	ROUNDS = 1500,
	STACK_SIZE = 256 << 10
};

long work(long), through(long (*)(long), long);

static ucontext_t outside, tasks[TASKS];
static volatile int current, finished;
static int zeros;

static void switch_task(int signal)
{
	int from = current;

	current = (from + 1) % TASKS;
	swapcontext(&tasks[from], &tasks[current]);
}

/* Each bit of PATH chooses between two frames. */
KEEP static long descend(long path)
{
	char byte = 1;
	long result;

	if (path <= 1)
		return read(zeros, &byte, 1) + byte + work(0) - MIX(0);
	if (path & 1)
		result = descend(path / 2);
	else
		result = through(descend, path / 2 - 1000) - 1;
	NOT_TAIL();
	return result;
}

static void mask_timer(int how)
{
	sigset_t timer;

	sigemptyset(&timer);
	sigaddset(&timer, SIGALRM);
	sigprocmask(how, &timer, NULL);
}

static void run_task(void)
{
	mask_timer(SIG_UNBLOCK);
	for (long i = 0; i < ROUNDS; i++)
		CHECK(descend(1L << 40 | i * 2654435761) == 1);
	mask_timer(SIG_BLOCK);
	if (++finished == TASKS)
		setcontext(&outside);
	for (;;)
		switch_task(0);
}

int main(void)
{
	CHECK((zeros = open("/dev/zero", O_RDONLY)) >= 0 && signal(SIGALRM, switch_task) != SIG_ERR);
	mask_timer(SIG_BLOCK);
	for (int i = 0; i < TASKS; i++) {
		getcontext(&tasks[i]);
		tasks[i].uc_stack = (stack_t){ .ss_sp = malloc(STACK_SIZE), .ss_size = STACK_SIZE };
		makecontext(&tasks[i], run_task, 0);
	}
	CHECK(setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 500 }, { 0, 500 } }, NULL) == 0);
	swapcontext(&outside, &tasks[0]);
	expect_calls("work", TASKS * ROUNDS);
	puts("ok");
}
