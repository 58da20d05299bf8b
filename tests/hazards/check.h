/* Shared by every case.  Include it first. */
#ifndef CHECK_H
#define CHECK_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Ends the process with status 1 unless the condition holds. */
#define CHECK(condition)                                                                                     \
	do {                                                                                                 \
		if (!(condition)) {                                                                          \
			dprintf(2, "check failed, line %d: %s\n", __LINE__, #condition);                     \
			_exit(1);                                                                            \
		}                                                                                            \
	} while (0)

/* What most library functions return, so that callers can check them. */
#define MIX(x) ((x)*1000003L + 7)

/* Calls the function n times and checks that it returns MIX of its argument. */
#define REPEAT(function, n)                                                                                  \
	for (long i_ = 0; i_ < (n); i_++)                                                                    \
	CHECK(function(i_) == MIX(i_))

/* Keeps a function a real, separate function with its own name. */
#if __has_attribute(noipa)
#define KEEP __attribute__((noipa))
#else
#define KEEP __attribute__((noinline, used))
#endif

/* Placed after a call, keeps it from becoming a tail call. */
#define NOT_TAIL() __asm__ volatile("" ::: "memory")

/* Waits for a child (-1: any) and returns its status as a shell reports it. */
static inline int reap(pid_t pid)
{
	int status;
	CHECK(waitpid(pid, &status, 0) > 0);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* Tells the runner of calls whose number is not known until the program has run. */
static inline void expect_calls(const char *symbol, long count)
{
	int fd = open(HERE "expect-more", O_WRONLY | O_CREAT | O_APPEND, 0644);
	CHECK(fd >= 0 && dprintf(fd, "calls %s %ld\n", symbol, count) > 0);
	close(fd);
}

/* Keeps this thread busy for long enough to be sampled. */
static inline void use_cpu(long milliseconds)
{
	struct timespec now;
	long end = 0, time;

	do {
		for (volatile int i = 0; i < 20000; i++)
			continue;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
		time = now.tv_sec * 1000000 + now.tv_nsec / 1000;
		end = end ? end : time + milliseconds * 1000;
	} while (time < end);
}

#endif
