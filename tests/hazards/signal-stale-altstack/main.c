#include "../check.h"
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

enum {
	SIZE = 1 << 16,
	THREADS = 4
};

long work(long);

static pthread_barrier_t all_set;
static char *stack;

static void set_stack(void)
{
	CHECK(sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = SIZE }, NULL) == 0);
}

/* Two signal frames in it at once would be fatal, but rarely: so look for the trace of any. */
static void *share_stack(void *unused)
{
	set_stack();
	if (pthread_barrier_wait(&all_set) == PTHREAD_BARRIER_SERIAL_THREAD)
		memset(stack, 0, SIZE);
	pthread_barrier_wait(&all_set);
	REPEAT(work, 100);
	use_cpu(30);
	for (int i = 0; i < SIZE; i++)
		CHECK(!stack[i]);
	return NULL;
}

static void free_stack(void)
{
	CHECK(munmap(stack, SIZE) == 0);
	use_cpu(40);
	puts("ok");
}

int main(void)
{
	pthread_t threads[THREADS];

	stack = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pthread_barrier_init(&all_set, NULL, THREADS);
	for (int i = 0; i < THREADS; i++)
		CHECK(pthread_create(&threads[i], NULL, share_stack, NULL) == 0);
	for (int i = 0; i < THREADS; i++)
		CHECK(pthread_join(threads[i], NULL) == 0);
	set_stack();
	atexit(free_stack);
}
