/* Runs split-lib.c as the first argument says. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

long split_heavy(long ms), split_light(long ms), split_child(long ms), split_nap(long ms),
        split_varying(long ms);

static void *heavy_thread(void *unused)
{
	pthread_setname_np(pthread_self(), "heavy");
	for (int i = 0; i < 3; i++)
		split_heavy(200);
	return unused;
}

static void *light_thread(void *unused)
{
	pthread_setname_np(pthread_self(), "light");
	split_light(200);
	return unused;
}

static int split(void)
{
	pthread_t heavy, light;
	pid_t child = fork();

	if (child == 0) {
		split_child(400);
		return 7;
	}
	pthread_create(&heavy, NULL, heavy_thread, NULL);
	pthread_create(&light, NULL, light_thread, NULL);
	long nap = split_nap(500);
	pthread_join(heavy, NULL);
	pthread_join(light, NULL);
	waitpid(child, NULL, 0);
	printf("%d %d\n", getpid(), child);
	return nap != 500;
}

/* Starts up, says so, and then works until its input ends. */
static void *serve_forever(void *unused)
{
	for (;;)
		split_heavy(20);
	return unused;
}

static int serve(void)
{
	pthread_t worker;

	split_light(100);
	pthread_create(&worker, NULL, serve_forever, NULL);
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		continue;
	return 0;
}

static void *idle(void *unused)
{
	return unused;
}

/* Three threads live beside each other, and only the first works. */
static int lopsided(void)
{
	pthread_t threads[2];

	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, idle, NULL);
	split_heavy(300);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	return 0;
}

static int chatter(void)
{
	long split_tiny(long number), sum = 0;

	for (long i = 0; i < 20000000; i++)
		sum += split_tiny(i);
	return sum == 0;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (strcmp(mode, "split") == 0)
		return split();
	if (strcmp(mode, "serve") == 0)
		return serve();
	if (strcmp(mode, "lopsided") == 0)
		return lopsided();
	if (strcmp(mode, "chatter") == 0)
		return chatter();
	if (strcmp(mode, "compare") == 0)
		return split_child(600) + split_varying(400) != 1000;
	if (strcmp(mode, "quick") == 0)
		return split_child(100) != 100;
	if (strcmp(mode, "slow") == 0)
		return split_child(400) != 400;
	return 0;
}
