/* Each function waits or works in one way. */
#include "known.h"

static char bytes[1 << 22];

static SEPARATE void back_off(int ms)
{
	usleep(ms * 1000);
	NOT_A_TAIL_CALL();
}

void retry(int times, int ms)
{
	while (times--)
		back_off(ms);
	NOT_A_TAIL_CALL();
}

SEPARATE void compute(int ms)
{
	BURN(ms);
}

void doze(int us)
{
	if (us)
		usleep(us);
	NOT_A_TAIL_CALL();
}

void look_up(pthread_mutex_t *mutex)
{
	pthread_mutex_lock(mutex);
	pthread_mutex_unlock(mutex);
	NOT_A_TAIL_CALL();
}

void lock_both(pthread_mutex_t *first, pthread_mutex_t *second)
{
	static int holders;

	pthread_mutex_lock(first);
	for (__atomic_add_fetch(&holders, 1, __ATOMIC_SEQ_CST);
	     __atomic_load_n(&holders, __ATOMIC_SEQ_CST) < 2;)
		sched_yield();
	pthread_mutex_lock(second);
	abort();
}

void look_at(pthread_rwlock_t *lock)
{
	pthread_rwlock_rdlock(lock);
	pthread_rwlock_unlock(lock);
	NOT_A_TAIL_CALL();
}

void await_turn(pthread_cond_t *changed, pthread_mutex_t *mutex, volatile int *turn, int mine)
{
	pthread_mutex_lock(mutex);
	while (*turn < mine)
		pthread_cond_wait(changed, mutex);
	pthread_mutex_unlock(mutex);
	NOT_A_TAIL_CALL();
}

void take_token(sem_t *tokens)
{
	sem_wait(tokens);
	NOT_A_TAIL_CALL();
}

void meet(pthread_barrier_t *barrier)
{
	pthread_barrier_wait(barrier);
	NOT_A_TAIL_CALL();
}

void await_thread(pthread_t thread)
{
	pthread_join(thread, NULL);
	NOT_A_TAIL_CALL();
}

void await_child(pid_t child)
{
	waitpid(child, NULL, 0);
	NOT_A_TAIL_CALL();
}

void run_command(const char *command)
{
	if (system(command) != 0)
		abort();
}

void receive(int fd, size_t size)
{
	if (read(fd, bytes, size) <= 0)
		abort();
}

void deliver(int fd, size_t size)
{
	if (write(fd, bytes, size) <= 0)
		abort();
}

void await_poll(int fd, int ms)
{
	poll(&(struct pollfd){ fd, POLLIN }, 1, ms);
	NOT_A_TAIL_CALL();
}

void await_select(int fd)
{
	fd_set set;

	FD_ZERO(&set);
	FD_SET(fd, &set);
	select(fd + 1, &set, NULL, NULL, NULL);
}

void await_epoll(int epoll)
{
	struct epoll_event event;

	epoll_wait(epoll, &event, 1, -1);
}

void copy(void)
{
	static volatile size_t size = sizeof bytes / 4;

	memcpy(bytes, bytes + sizeof bytes / 2, size); /* the copying line */
	NOT_A_TAIL_CALL();
}

void allocate(void)
{
	void *volatile blocks[1000];

	for (int i = 0; i < 1000; i++)
		blocks[i] = malloc(2000 + i);
	for (int i = 0; i < 1000; i++)
		free(blocks[i]);
}

void spin_until(volatile int *done)
{
	while (!*done)
		sched_yield();
}

void jump_to_compute(int ms)
{
	compute(ms);
}

void jump_to_sleep(int us)
{
	usleep(us);
}

SEPARATE long tiny(long value)
{
	return value + 1000;
}

long among_tiny_calls(int ms)
{
	long value = 1;

	FOR_CPU_MS(ms)
	for (int i = 0; i < 20000; i++)
		value = multiply(tiny(value), 40);
	return value;
}

long rarely_slow(long number)
{
	if (number % 200000 == 199999)
		BURN(20);
	return multiply(number, 30);
}

SEPARATE long leaf(long steps)
{
	return multiply(1, steps);
}

static SEPARATE long helper(long steps)
{
	return leaf(steps) + 1;
}

long busy_parent(void)
{
	return helper(2000) + multiply(1, 2000);
}

long idle_parent(void)
{
	return helper(2000) + 1;
}
