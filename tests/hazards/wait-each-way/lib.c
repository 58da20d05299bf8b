#include "../check.h"
#include "../common/waiting.h"
#include "ways.h"
#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/uio.h>

#define WAY(name, ...)                                                                                       \
	KEEP void name(void)                                                                                 \
	{                                                                                                    \
		CHECK((__VA_ARGS__));                                                                        \
	}

static const struct timespec span = { .tv_nsec = WAIT_NS };
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t barrier;
static pthread_t main_thread;
static sem_t semaphore;
static sigset_t user_signal;
static int empty[2], full[2], channel[2], epoll, files[2], word;
static char bytes[100];

void prepare(void)
{
	const struct timeval limit = { .tv_usec = WAIT_NS / 1000 };

	CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, empty) == 0 &&
	      socketpair(AF_UNIX, SOCK_STREAM, 0, full) == 0);
	CHECK(setsockopt(empty[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0);
	CHECK(setsockopt(full[0], SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) == 0);
	while (send(full[0], bytes, 1, MSG_DONTWAIT) == 1)
		continue;
	CHECK(pipe(channel) == 0 && (epoll = epoll_create1(0)) >= 0);
	for (int i = 0; i < 2; i++)
		CHECK((files[i] = open("data", O_RDWR | O_CREAT, 0644)) >= 0);
	sem_init(&semaphore, 0, 0);
	pthread_barrier_init(&barrier, NULL, 2);
	sigaddset(&user_signal, SIGUSR1);
	sigprocmask(SIG_BLOCK, &user_signal, NULL);
	main_thread = pthread_self();
}

/* The kernel ends a socket's wait at a tick, up to a whole one early; and a deadline may pass before the wait
 * begins. So these wait three times, to make sure of one. */
#define TIMED_WAY(name, ...)                                                                                 \
	KEEP void name(void)                                                                                 \
	{                                                                                                    \
		for (int i = 0; i < 3; i++)                                                                  \
			CHECK((__VA_ARGS__));                                                                \
	}

static const struct timespec *deadline(void)
{
	static struct timespec end;

	clock_gettime(CLOCK_REALTIME, &end);
	end.tv_sec += (end.tv_nsec + WAIT_NS) / 1000000000;
	end.tv_nsec = (end.tv_nsec + WAIT_NS) % 1000000000;
	return &end;
}

static int wait_on_condition(const struct timespec *end)
{
	pthread_mutex_lock(&mutex);
	int result =
	        end ? pthread_cond_timedwait(&condition, &mutex, end) : pthread_cond_wait(&condition, &mutex);

	pthread_mutex_unlock(&mutex);
	return result;
}

static pid_t child_that_outlasts_a_wait(void)
{
	pid_t child = fork();

	if (child == 0) {
		let_sleep(getppid());
		_exit(0);
	}
	return child;
}

static void *outlast_a_wait(void *unused)
{
	let_sleep(getpid());
	return NULL;
}

static pthread_t thread_that_outlasts_a_wait(void)
{
	pthread_t thread;

	CHECK(pthread_create(&thread, NULL, outlast_a_wait, NULL) == 0);
	return thread;
}

#define PIECE(size) (&(struct iovec){ bytes, size })
#define MESSAGE(size) (&(struct msghdr){ .msg_iov = PIECE(size), .msg_iovlen = 1 })

WAY(by_nanosleep, nanosleep(&span, NULL) == 0)
WAY(by_clock_nanosleep, clock_nanosleep(CLOCK_MONOTONIC, 0, &span, NULL) == 0)
WAY(by_sigtimedwait, sigtimedwait(&user_signal, NULL, &span) == -1 && errno == EAGAIN)
WAY(by_poll, poll(NULL, 0, WAIT_NS / 1000000) == 0)
WAY(by_ppoll, ppoll(NULL, 0, &span, NULL) == 0)
WAY(by_select, select(0, NULL, NULL, NULL, &(struct timeval){ .tv_usec = WAIT_NS / 1000 }) == 0)
WAY(by_pselect, pselect(0, NULL, NULL, NULL, &span, NULL) == 0)
WAY(by_epoll_wait, epoll_wait(epoll, &(struct epoll_event){ 0 }, 1, WAIT_NS / 1000000) == 0)
WAY(by_syscall, syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &span) == -1 && errno == ETIMEDOUT)
WAY(by_waitpid, reap(child_that_outlasts_a_wait()) == 0)
WAY(by_waitid, waitid(P_PID, child_that_outlasts_a_wait(), &(siginfo_t){ 0 }, WEXITED) == 0)
TIMED_WAY(by_recv, recv(empty[0], bytes, 1, 0) == -1 && errno == EAGAIN)
TIMED_WAY(by_write, write(full[0], bytes, 1) == -1 && errno == EAGAIN)
TIMED_WAY(by_sem_timedwait, sem_timedwait(&semaphore, deadline()) == -1 && errno == ETIMEDOUT)
TIMED_WAY(by_cond_timedwait, wait_on_condition(deadline()) == ETIMEDOUT)

WAY(by_join, pthread_join(thread_that_outlasts_a_wait(), NULL) == 0)
WAY(by_read, read(channel[0], bytes, 1) == 1)
WAY(by_mutex, pthread_mutex_lock(&mutex) == 0 && pthread_mutex_unlock(&mutex) == 0)
WAY(by_timedlock, pthread_mutex_timedlock(&mutex, &(struct timespec){ .tv_sec = time(NULL) + 1000 }) == 0 &&
                          pthread_mutex_unlock(&mutex) == 0)
WAY(by_rwlock, pthread_rwlock_rdlock(&rwlock) == 0 && pthread_rwlock_unlock(&rwlock) == 0)
WAY(by_cond_wait, wait_on_condition(NULL) == 0)
WAY(by_sem_wait, sem_wait(&semaphore) == 0)
WAY(by_barrier, pthread_barrier_wait(&barrier) <= 0)
WAY(by_flock, flock(files[0], LOCK_EX) == 0 && flock(files[0], LOCK_UN) == 0)
WAY(by_sigwait, sigwait(&user_signal, &(int){ 0 }) == 0)

WAY(nothing, 1)
WAY(send_byte, write(channel[1], "", 1) == 1)
WAY(lock_mutex, pthread_mutex_lock(&mutex) == 0)
WAY(unlock_mutex, pthread_mutex_unlock(&mutex) == 0)
WAY(lock_rwlock, pthread_rwlock_wrlock(&rwlock) == 0)
WAY(unlock_rwlock, pthread_rwlock_unlock(&rwlock) == 0)
WAY(signal_condition, pthread_cond_signal(&condition) == 0)
WAY(post, sem_post(&semaphore) == 0)
WAY(arrive, pthread_barrier_wait(&barrier) <= 0)
WAY(lock_file, flock(files[1], LOCK_EX) == 0)
WAY(unlock_file, flock(files[1], LOCK_UN) == 0)
WAY(send_signal, pthread_kill(main_thread, SIGUSR1) == 0)

#define ROW(name, kind, ...)                                                                                 \
	{                                                                                                    \
#name, kind, name, __VA_ARGS__                                                               \
	}

const struct way ways[] = {
	ROW(by_nanosleep, "sleep"),
	ROW(by_clock_nanosleep, "sleep"),
	ROW(by_sigtimedwait, "sleep"),
	ROW(by_poll, "poll"),
	ROW(by_ppoll, "poll"),
	ROW(by_select, "poll"),
	ROW(by_pselect, "poll"),
	ROW(by_epoll_wait, "poll"),
	ROW(by_syscall, "lock"),
	ROW(by_waitpid, "child"),
	ROW(by_waitid, "child"),
	ROW(by_recv, "read"),
	ROW(by_write, "write"),
	ROW(by_sem_timedwait, "lock"),
	ROW(by_cond_timedwait, "lock"),
	ROW(by_join, "lock", nothing),
	ROW(by_read, "read", nothing, send_byte),
	ROW(by_mutex, "lock", lock_mutex, unlock_mutex),
	ROW(by_timedlock, "lock", lock_mutex, unlock_mutex),
	ROW(by_rwlock, "lock", lock_rwlock, unlock_rwlock),
	ROW(by_cond_wait, "lock", nothing, signal_condition),
	ROW(by_sem_wait, "lock", nothing, post),
	ROW(by_barrier, "lock", nothing, arrive),
	ROW(by_flock, "lock", lock_file, unlock_file),
	ROW(by_sigwait, "sleep", nothing, send_signal),
	{ NULL },
};

KEEP void copy_by_calls(void)
{
	CHECK(write(channel[1], bytes, 10) == 10 && read(channel[0], bytes, 10) == 10);
	CHECK(writev(channel[1], PIECE(20), 1) == 20 && readv(channel[0], PIECE(20), 1) == 20);
	CHECK(pwrite(files[0], bytes, 30, 0) == 30 && pread(files[0], bytes, 30, 0) == 30);
}

KEEP void copy_by_messages(void)
{
	CHECK(send(empty[1], bytes, 10, 0) == 10 && recvfrom(empty[0], bytes, 10, 0, NULL, NULL) == 10);
	CHECK(sendmsg(empty[1], MESSAGE(20), 0) == 20 && recvmsg(empty[0], MESSAGE(20), 0) == 20);
}

KEEP void copy_by_stream(void)
{
	FILE *in = fdopen(dup(channel[0]), "r"), *out = fdopen(dup(channel[1]), "w");

	CHECK(fwrite(bytes, 100, 1, out) == 1 && fclose(out) == 0);
	CHECK(fread(bytes, 100, 1, in) == 1 && fclose(in) == 0);
}
