/* Work and waits of known lengths. */
#include <fcntl.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))
#define NOT_TAIL() __asm__ volatile("" ::: "memory")

pthread_mutex_t journal = PTHREAD_MUTEX_INITIALIZER;

static inline __attribute__((always_inline)) long churn(long x, long steps)
{
	for (long i = 0; i < steps; i++) {
		x = (long)((unsigned long)x * 6364136223846793005UL + 1);
		__asm__ volatile("" : "+r"(x));
	}
	return x;
}

static double cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static inline __attribute__((always_inline)) void burn(int ms)
{
	for (double end = cpu_ms() + ms; cpu_ms() < end;)
		churn(1, 100000);
}

KEEP void early_work(int ms)
{
	burn(ms);
}

KEEP void late_work(int ms)
{
	burn(ms);
}

KEEP void rest(int ms)
{
	usleep(1000 * ms);
	NOT_TAIL();
}

KEEP void early_nap(void)
{
	usleep(1000);
	NOT_TAIL();
}

KEEP void late_nap(void)
{
	usleep(1000);
	NOT_TAIL();
}

#define WRAPPER(name, callee)                                                                                \
	KEEP void name(int ms)                                                                               \
	{                                                                                                    \
		callee(ms);                                                                                  \
		NOT_TAIL();                                                                                  \
	}

WRAPPER(wrap_3, late_work)
WRAPPER(wrap_2, wrap_3)
WRAPPER(wrap_1, wrap_2)
WRAPPER(wrap_0, wrap_1)

/* Each of these is brief, but for the call that is given MS. */
KEEP long computes(int ms)
{
	if (ms)
		burn(ms);
	return churn(ms, 20);
}

KEEP long sleeps(int ms)
{
	if (ms)
		usleep(1000 * ms);
	return churn(ms, 20);
}

KEEP long dozes(int ms)
{
	for (int i = 0; i < 5 * ms; i++)
		usleep(200);
	return churn(ms, 20);
}

/* One system call that computes for many samples' time, whose signal comes only as it returns. */
KEEP long copies(int ms)
{
	static char bytes[1 << 26];

	if (ms && read(open("/dev/zero", O_RDONLY), bytes, sizeof bytes) < 0)
		return 0;
	return churn(ms, 20);
}

KEEP long append_to_journal(long key)
{
	pthread_mutex_lock(&journal);
	pthread_mutex_unlock(&journal);
	return key;
}

KEEP long handle_request(long key)
{
	return churn(append_to_journal(key), 2000);
}

KEEP void serve(int socket)
{
	for (long key; read(socket, &key, sizeof key) > 0;) {
		key = handle_request(key);
		if (write(socket, &key, sizeof key) < 0)
			break;
	}
}
