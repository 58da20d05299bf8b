#include "../check.h"
#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
	SIZE = 512 << 10
};

long work(long), through(long (*)(long), long);

static ucontext_t outside, coroutine;

static long yield(long unused)
{
	use_cpu(30);
	REPEAT(work, 1);
	return swapcontext(&coroutine, &outside);
}

static void body(void)
{
	CHECK(through(yield, 0) == -1);
}

static void *run(void *stack)
{
	REPEAT(work, 200000);
	getcontext(&coroutine);
	coroutine.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = SIZE };
	makecontext(&coroutine, body, 0);
	swapcontext(&outside, &coroutine);
	munmap(stack, SIZE);
	REPEAT(work, 1);
	return NULL;
}

int main(void)
{
	char *stacks = mmap(NULL, 2 * SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	CHECK(pthread_attr_setstack(&attributes, stacks + SIZE, SIZE) == 0);
	CHECK(pthread_create(&thread, &attributes, run, stacks) == 0);
	pthread_join(thread, NULL);
	puts("ok");
}
