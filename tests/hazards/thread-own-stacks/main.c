#include "../check.h"
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

enum {
	SIZE = 256 << 10
};

long work(long);

static void *new_stack(void)
{
	void *stack = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(stack != MAP_FAILED);
	return stack;
}

static void *run(void *unused)
{
	stack_t own = { .ss_sp = new_stack(), .ss_size = SIZE }, before;

	CHECK(sigaltstack(&own, &before) == 0);
	CHECK(before.ss_flags & SS_DISABLE);
	REPEAT(work, 500);
	use_cpu(5);
	CHECK(sigaltstack(&before, NULL) == 0);
	munmap(own.ss_sp, SIZE);
	REPEAT(work, 500);
	use_cpu(5);
	return NULL;
}

int main(void)
{
	for (int i = 0; i < 10; i++) {
		void *stack = new_stack();
		pthread_attr_t attributes;
		pthread_t thread;

		pthread_attr_init(&attributes);
		CHECK(pthread_attr_setstack(&attributes, stack, SIZE) == 0);
		CHECK(pthread_create(&thread, &attributes, run, NULL) == 0);
		pthread_join(thread, NULL);
		munmap(stack, SIZE);
	}
	puts("ok");
}
