#include "../check.h"
#include <alloca.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
	STACK_SIZE = 64 << 10
};

long work(long), through(long (*)(long), long);

static sigjmp_buf landing;
static char *lowest;
static int room, ends[2];
static void (*deed)(void);

static void on_fault(int signal)
{
	siglongjmp(landing, 1);
}

static void call_library(void)
{
	CHECK(work(1) == MIX(1));
}

static void write_byte(void)
{
	CHECK(write(ends[1], "", 1) == 1);
}

static void sleep_briefly(void)
{
	nanosleep(&(struct timespec){ 0, 1500000 }, NULL);
}

static void act_near_end(void)
{
	char here;
	volatile char *ballast = alloca(&here - lowest - room);

	*ballast = 1;
	deed();
	NOT_TAIL();
}

/* A child has done nothing yet, so each of these is its first. */
static void try_in_child(void)
{
	ucontext_t outside, inside;
	pid_t child = fork();

	if (child) {
		CHECK(child > 0 && reap(child) == 0);
		return;
	}
	getcontext(&inside);
	inside.uc_stack = (stack_t){ .ss_sp = lowest, .ss_size = STACK_SIZE };
	inside.uc_link = &outside;
	makecontext(&inside, act_near_end, 0);
	if (!sigsetjmp(landing, 1))
		swapcontext(&outside, &inside);
	deed();
	_exit(0);
}

int main(void)
{
	static char alternate[64 << 10];
	void (*const deeds[])(void) = { call_library, write_byte, sleep_briefly };
	char *guard = mmap(NULL, 2 * STACK_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	lowest = guard + STACK_SIZE;
	CHECK(guard != MAP_FAILED && mprotect(lowest, STACK_SIZE, PROT_READ | PROT_WRITE) == 0);
	CHECK(sigaltstack(&(stack_t){ .ss_sp = alternate, .ss_size = sizeof alternate }, NULL) == 0);
	CHECK(sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = on_fault, .sa_flags = SA_ONSTACK },
	                NULL) == 0);
	CHECK(pipe(ends) == 0 && through(labs, 0) == 1001);
	for (int i = 0; i < 3; i++)
		for (deed = deeds[i], room = 64; room < 2560; room += 64)
			try_in_child();
	puts("ok");
}
