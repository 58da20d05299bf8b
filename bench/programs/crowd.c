/* usage: crowd idle-threads|short-threads|processes COUNT
 * Starts COUNT threads or children that each make a call. With idle threads it prints its resident bytes. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void empty(void);

static pthread_barrier_t all_started;

static void *call(void *unused)
{
	empty();
	return NULL;
}

static void *call_and_idle(void *unused)
{
	empty();
	pthread_barrier_wait(&all_started);
	pause();
	return NULL;
}

static int idle_threads(int count)
{
	pthread_t thread;
	long pages;

	pthread_barrier_init(&all_started, NULL, count + 1);
	for (int i = 0; i < count; i++)
		if (pthread_create(&thread, NULL, call_and_idle, NULL) != 0)
			return 1;
	pthread_barrier_wait(&all_started);

	FILE *sizes = fopen("/proc/self/statm", "r");
	if (!sizes || fscanf(sizes, "%*d %ld", &pages) != 1)
		return 1;
	printf("%ld\n", pages * getpagesize());
	return 0;
}

static int short_threads(int count)
{
	pthread_t thread;

	for (int i = 0; i < count; i++)
		if (pthread_create(&thread, NULL, call, NULL) != 0 || pthread_join(thread, NULL) != 0)
			return 1;
	return 0;
}

static int processes(int count)
{
	for (int i = 0; i < count; i++) {
		pid_t child = fork();
		if (child == 0) {
			empty();
			_exit(0);
		}
		if (child < 0 || wait(NULL) != child)
			return 1;
	}
	return 0;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	empty();
	if (strcmp(argv[1], "idle-threads") == 0)
		return idle_threads(atoi(argv[2]));
	if (strcmp(argv[1], "short-threads") == 0)
		return short_threads(atoi(argv[2]));
	return strcmp(argv[1], "processes") == 0 ? processes(atoi(argv[2])) : 2;
}
