#include "../check.h"
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <ucontext.h>

long work(long);

static void *run(void *unused)
{
	unsigned seed = 1;

	for (long i = 0; i < 100; i++)
		CHECK(rand_r(&seed) >= 0 && strlen(l64a(64 + i)) == 2 && work(i) == MIX(i));
	return NULL;
}

static void on_signal(int signal)
{
	run(NULL);
}

static void return_twice(void)
{
	static jmp_buf landing;
	static ucontext_t context;
	static volatile int passes;

	for (volatile int i = 0; i < 300; i++)
		if (setjmp(landing) == 0)
			longjmp(landing, 1);
	getcontext(&context);
	if (++passes < 300)
		setcontext(&context);

	pid_t child = vfork();
	if (child == 0)
		_exit(7);
	CHECK(reap(child) == 7);
}

int main(void)
{
	pthread_t thread;

	run(NULL);
	return_twice();
	signal(SIGUSR1, on_signal);
	raise(SIGUSR1);
	CHECK(pthread_create(&thread, NULL, run, NULL) == 0);
	pthread_join(thread, NULL);
	CHECK(dlsym(RTLD_NEXT, "work") == (void *)work);
	CHECK(dlopen("libcase.so", RTLD_NOW));

	pid_t child = fork();
	if (child == 0)
		exit(run(NULL) ? 1 : 7);
	CHECK(reap(child) == 7);
	use_cpu(20);
	puts("ok");
}
