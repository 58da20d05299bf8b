/* The program in the stored recordings: two threads, and a child that is killed. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

void tick(void);
void burn(long cpu_ms);
void nap(long ms);
void descend(int depth);

static void *work(void *unused)
{
	pthread_setname_np(pthread_self(), "worker");
	burn(400);
	return unused;
}

int main(void)
{
	pthread_t worker;

	if (fork() == 0) {
		for (int i = 0; i < 7; i++)
			tick();
		raise(SIGKILL);
	}
	wait(NULL);
	pthread_create(&worker, NULL, work, NULL);
	pthread_join(worker, NULL);
	burn(200);
	nap(300);
	descend(5);
	for (int i = 0; i < 1000000; i++)
		tick();
	return 3;
}
