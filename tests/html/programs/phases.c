/* Usage: phases FILE. Computes, stalls once on a lock, uses FILE, and computes again. With LIBRARY defined,
 * the library that it calls. */
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <time.h>
#include <unistd.h>

extern pthread_mutex_t journal;
void early(void), late(void), append(void), save(int file), load(int file);

#ifdef LIBRARY
pthread_mutex_t journal = PTHREAD_MUTEX_INITIALIZER;
static char block[3000];

static inline __attribute__((always_inline)) void spin(void)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
		for (volatile int i = 0; i < 200000; i++)
			;
}

void early(void)
{
	spin();
}

void late(void)
{
	spin();
}

void append(void)
{
	pthread_mutex_lock(&journal);
	pthread_mutex_unlock(&journal);
}

void save(int file)
{
	for (int i = 0; i < 3; i++)
		write(file, block, 1000);
}

void load(int file)
{
	pread(file, block, 2500, 0);
}
#else
static sem_t locked;

static void *compact(void *unused)
{
	pthread_mutex_lock(&journal);
	sem_post(&locked);
	usleep(500000);
	pthread_mutex_unlock(&journal);
	return unused;
}

int main(int argc, char **argv)
{
	int file = open(argv[argc - 1], O_RDWR | O_CREAT, 0600);
	pthread_t thread;

	early();
	for (int i = 0; i < 100; i++)
		append();
	sem_init(&locked, 0, 0);
	pthread_create(&thread, NULL, compact, NULL);
	sem_wait(&locked);
	append();
	pthread_join(thread, NULL);
	save(file);
	load(file);
	late();
	return 0;
}
#endif
