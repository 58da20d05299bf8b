/* Prints "NAME START END", in nanoseconds of the calendar's clock, for each thing that a test looks for. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))
#define NOTED(name, statement)                                                                               \
	do {                                                                                                 \
		long long start = now();                                                                     \
		statement;                                                                                   \
		printf("%s %lld %lld\n", name, start, now());                                                \
		fflush(stdout);                                                                              \
	} while (0)

enum {
	WORKERS = 3,
	BRIEF_CALLS = 3000000,
	NAPPERS = 50,
	NAPS = 2600,
};

extern pthread_mutex_t journal;
void early_work(int ms), late_work(int ms), rest(int ms), serve(int socket);
void early_nap(void), late_nap(void), wrap_0(int ms);
long computes(int ms), sleeps(int ms), dozes(int ms), copies(int ms);

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static inline __attribute__((always_inline)) void go_through_phases(void)
{
	NOTED("early_work", early_work(300));
	NOTED("rest", rest(300));
	NOTED("late_work", late_work(300));
}

/* The one call site of them all. */
KEEP static long call(long (*function)(int), int ms)
{
	return function(ms) + 1;
}

static void make_one_slow_call(const char *name, long (*function)(int), int ms)
{
	for (int i = 0; i < BRIEF_CALLS; i++)
		call(function, 0);
	NOTED(name, call(function, ms));
}

static void *work(void *socket)
{
	serve((int)(long)socket);
	return NULL;
}

static void *compact(void *seconds)
{
	usleep((unsigned)(long)seconds * 1000000 / 3 * 2);
	pthread_mutex_lock(&journal);
	NOTED("stall", usleep(200000));
	pthread_mutex_unlock(&journal);
	return NULL;
}

/* A server under load. Two thirds of the way through, its journal is locked for 200 ms. */
static void load_server(long seconds)
{
	pthread_t threads[WORKERS + 1];
	int sockets[WORKERS][2];
	long key = 1;

	for (int i = 0; i < WORKERS; i++) {
		socketpair(AF_UNIX, SOCK_STREAM, 0, sockets[i]);
		pthread_create(&threads[i], NULL, work, (void *)(long)sockets[i][1]);
	}
	pthread_create(&threads[WORKERS], NULL, compact, (void *)seconds);
	for (long long end = now() + seconds * 1000000000LL; now() < end;)
		for (int i = 0; i < WORKERS; i++)
			if (write(sockets[i][0], &key, sizeof key) < 0 ||
			    read(sockets[i][0], &key, sizeof key) < 0)
				abort();
	for (int i = 0; i < WORKERS; i++)
		close(sockets[i][0]);
	for (int i = 0; i <= WORKERS; i++)
		pthread_join(threads[i], NULL);
}

static void *nap(void *unused)
{
	NOTED("early_nap", for (int i = 0; i < NAPS; i++) early_nap());
	NOTED("late_nap", for (int i = 0; i < NAPS; i++) late_nap());
	return unused;
}

/* Two things worth keeping, and then more waits and long calls than the history has room for. */
static void flood(void)
{
	pthread_t threads[NAPPERS];

	NOTED("rest", rest(200));
	NOTED("sleeps", sleeps(1));
	for (int i = 0; i < NAPPERS; i++)
		pthread_create(&threads[i], NULL, nap, NULL);
	for (int i = 0; i < NAPPERS; i++)
		pthread_join(threads[i], NULL);
	raise(SIGKILL);
}

static void *idle_along(void *unused)
{
	/* Neither wait is most of the thread's life, which would make it idle. */
	sleeps(400);
	usleep(400000);
	pause();
	return unused;
}

static void *kill_later(void *unused)
{
	NOTED("left", usleep(300000));
	early_work(20);
	raise(SIGKILL);
	return unused;
}

static void hang_in(long (*function)(int))
{
	pthread_t killer;

	for (int i = 0; i < BRIEF_CALLS; i++)
		call(function, 0);
	pthread_create(&killer, NULL, kill_later, NULL);
	call(function, 100000);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (strcmp(mode, "rare") == 0) {
		make_one_slow_call("computes", computes, 10);
		make_one_slow_call("sleeps", sleeps, 10);
		make_one_slow_call("dozes", dozes, 10);
	} else if (strcmp(mode, "interrupted") == 0) {
		make_one_slow_call("copies", copies, 10);
	} else if (strcmp(mode, "server") == 0) {
		load_server(atol(argv[2]));
	} else if (strcmp(mode, "flood") == 0) {
		flood();
	} else if (strcmp(mode, "wrapped") == 0) {
		wrap_0(100);
		for (int i = 0; i < 25; i++)
			rest(20);
		sleeps(11);
	} else if (strcmp(mode, "background") == 0) {
		pthread_create(&(pthread_t){ 0 }, NULL, idle_along, NULL);
		go_through_phases();
	} else if (strcmp(mode, "endless") == 0) {
		NOTED("early_work", early_work(50));
		for (;;)
			late_work(5), rest(5);
	} else if (strcmp(mode, "hang") == 0) {
		hang_in(strcmp(argv[2], "sleeps") == 0 ? sleeps : computes);
	} else if (strcmp(mode, "fork") == 0) {
		early_work(50);
		if (fork() == 0) {
			NOTED("rest", rest(20));
			late_work(20);
			return 0;
		}
		wait(NULL);
	} else {
		go_through_phases();
		if (strcmp(mode, "killed") == 0)
			raise(SIGKILL);
	}
}
