#include "../check.h"
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>

enum {
	NOBODY = 65534
};

long work(long);

static atomic_int dropped;

static void *run(void *unused)
{
	while (!dropped)
		continue;
	CHECK(syscall(SYS_getuid) == NOBODY);
	REPEAT(work, 1000);
	return NULL;
}

int main(void)
{
	pthread_t thread;

	REPEAT(work, 1000);
	CHECK(pthread_create(&thread, NULL, run, NULL) == 0);
	for (int i = 0; i < 10; i++) {
		use_cpu(2);
		CHECK(setegid(i) == 0);
	}
	CHECK(setuid(NOBODY) == 0);
	dropped = 1;
	pthread_join(thread, NULL);

	pid_t child = fork();
	if (child == 0) {
		REPEAT(work, 1000);
		exit(7);
	}
	CHECK(child > 0 && reap(child) == 7);
	puts("ok");
}
