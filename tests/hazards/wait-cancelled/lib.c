#include "../check.h"
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>

int cleaned_up;
volatile long ready;

static void clean_up(void *mutex)
{
	cleaned_up++;
	if (mutex)
		CHECK(pthread_mutex_unlock(mutex) == 0);
}

#define FOR_EVER(name, mutex, ...)                                                                           \
	KEEP void name(int fd)                                                                               \
	{                                                                                                    \
		pthread_cleanup_push(clean_up, mutex);                                                       \
		for (;; ready = 1)                                                                           \
			__VA_ARGS__;                                                                         \
		pthread_cleanup_pop(0);                                                                      \
	}

static pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static sem_t semaphore;

FOR_EVER(in_read, NULL, CHECK(read(fd, &(char){ 0 }, 1) && 0))
FOR_EVER(in_sleep, NULL, sleep(1000))
FOR_EVER(in_poll, NULL, poll(NULL, 0, -1))
FOR_EVER(in_sem_wait, NULL, sem_init(&semaphore, 0, 0), sem_wait(&semaphore))
FOR_EVER(in_cond_wait, &mutex, pthread_mutex_lock(&mutex), pthread_cond_wait(&condition, &mutex))
FOR_EVER(in_loop, NULL, CHECK(read(fd, &(char){ 0 }, 0) == 0 && poll(NULL, 0, 0) == 0))
