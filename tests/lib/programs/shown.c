/* Usage: shown MILLISECONDS. Calls shown-library.cc from two threads and a child process. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

void on_main(int milliseconds), on_worker(void), tiny(void);

static void namesake(void)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 25; clock() < end;)
		for (volatile int i = 0; i < 50000; i++)
			;
}

static void *work(void *unused)
{
	prctl(PR_SET_NAME, "</script><b>\033\xff");
	on_worker();
	on_worker();
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t worker;

	if (argc < 2)
		return 2;
	if (fork() == 0) {
		on_worker();
		return 0;
	}
	wait(NULL);
	pthread_create(&worker, NULL, work, NULL);
	pthread_join(worker, NULL);
	on_main(atoi(argv[1]));
	namesake();
	for (int i = 0; i < 1000000; i++)
		tiny();
	return 0;
}
