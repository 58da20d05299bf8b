/* What known.c and its library share. */
#ifndef KNOWN_H
#define KNOWN_H

#define _GNU_SOURCE
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SEPARATE __attribute__((noipa))
#define NOT_A_TAIL_CALL() __asm__ volatile("" ::: "memory")

static inline double clock_ms(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static inline __attribute__((always_inline)) unsigned long multiply(unsigned long value, long steps)
{
	while (steps--) {
		value = value * 6364136223846793005UL + 1;
		__asm__ volatile("" : "+r"(value));
	}
	return value;
}

#define FOR_CPU_MS(ms)                                                                                       \
	for (double end_ = clock_ms(CLOCK_THREAD_CPUTIME_ID) + (ms);                                         \
	     clock_ms(CLOCK_THREAD_CPUTIME_ID) < end_;)

/* In the calling function's own code. */
#define BURN(ms) FOR_CPU_MS(ms) multiply(1, 100000)

void retry(int times, int ms), compute(int ms), doze(int us);
void look_up(pthread_mutex_t *), lock_both(pthread_mutex_t *, pthread_mutex_t *), look_at(pthread_rwlock_t *);
void await_turn(pthread_cond_t *, pthread_mutex_t *, volatile int *, int);
void take_token(sem_t *), meet(pthread_barrier_t *), await_thread(pthread_t), await_child(pid_t);
void run_command(const char *), receive(int fd, size_t size), deliver(int fd, size_t size);
void await_poll(int fd, int ms), await_select(int fd), await_epoll(int epoll);
void copy(void), allocate(void), spin_until(volatile int *);
void jump_to_compute(int ms), jump_to_sleep(int us);
long tiny(long), among_tiny_calls(int ms), rarely_slow(long), busy_parent(void), idle_parent(void);

#endif
