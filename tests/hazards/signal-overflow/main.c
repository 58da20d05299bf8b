#include "../check.h"
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>

long work(long), through(long (*)(long), long);

static sigjmp_buf landing;

static void on_fault(int signal)
{
	siglongjmp(landing, 1);
}

static long descend(long x)
{
	return through(descend, x) + 1;
}

static void *run(void *unused)
{
	static char alternate[64 << 10];

	CHECK(sigaltstack(&(stack_t){ .ss_sp = alternate, .ss_size = sizeof alternate }, NULL) == 0);
	for (volatile int i = 0; i < 3; i++) {
		if (sigsetjmp(landing, 1) == 0)
			CHECK(descend(0) && !"returned");
		REPEAT(work, 100);
	}
	return NULL;
}

int main(void)
{
	struct sigaction action = { .sa_handler = on_fault, .sa_flags = SA_ONSTACK };
	pthread_attr_t attributes;
	pthread_t thread;

	CHECK(sigaction(SIGSEGV, &action, NULL) == 0);
	pthread_attr_init(&attributes);
	CHECK(pthread_attr_setstacksize(&attributes, 1 << 18) == 0);
	CHECK(pthread_create(&thread, &attributes, run, NULL) == 0);
	pthread_join(thread, NULL);
	puts("ok");
}
