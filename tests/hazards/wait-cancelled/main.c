#include "../check.h"
#include "../common/waiting.h"
#include <pthread.h>
#include <signal.h>

typedef void waiter(int fd);

waiter in_read, in_sleep, in_poll, in_sem_wait, in_cond_wait, in_loop;
extern int cleaned_up;
extern volatile long ready;

static int channel[2];
static volatile long tid;

static void *run(void *function)
{
	tid = syscall(SYS_gettid);
	((waiter *)function)(channel[0]);
	return NULL;
}

static void *run_cancelled(void *function)
{
	pthread_cancel(pthread_self());
	return run(function);
}

/* The kernel does not tell a thread's wait for its first core from later ones, so its first sleep may seem
 * shorter than it was. */
static void *run_after_nap(void *function)
{
	usleep(1500);
	return run(function);
}

static pthread_t start(void *(*how)(void *), waiter *function)
{
	pthread_t thread;

	tid = ready = cleaned_up = 0;
	CHECK(pthread_create(&thread, NULL, how, function) == 0);
	while (!tid)
		usleep(100);
	return thread;
}

static void join(pthread_t thread)
{
	void *result;

	CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED && cleaned_up == 1);
}

static void cancel(pthread_t thread)
{
	CHECK(pthread_cancel(thread) == 0);
	join(thread);
}

static void cancel_asleep(waiter *function)
{
	pthread_t thread = start(run_after_nap, function);

	let_sleep(tid);
	cancel(thread);
}

static void on_signal(int signal)
{
	ready = write(channel[1], "", 0) == 0;
}

/* The kernel goes back to the system call's own instruction. */
static void cancel_restarted(waiter *function)
{
	pthread_t thread = start(run_after_nap, function);

	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_RESTART }, NULL);
	let_sleep(tid);
	pthread_kill(thread, SIGUSR1);
	while (!ready)
		usleep(100);
	let_sleep(tid);
	cancel(thread);
}

static void cancel_busy(waiter *function)
{
	pthread_t thread = start(run, function);

	while (!ready)
		usleep(100);
	cancel(thread);
}

int main(void)
{
	static const struct {
		waiter *function;
		const char *name, *kind;
	} ways[] = {
		{ in_sleep, "in_sleep", "sleep" },
		{ in_poll, "in_poll", "poll" },
		{ in_sem_wait, "in_sem_wait", "lock" },
		{ in_cond_wait, "in_cond_wait", "lock" },
	};
	long since = now_ns();

	CHECK(pipe(channel) == 0);
	join(start(run_cancelled, in_read));
	cancel_asleep(in_read);
	cancel_restarted(in_read);
	expect_waits("in_read", "read", 3, now_ns() - since);
	for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
		since = now_ns();
		cancel_asleep(ways[i].function);
		expect_waits(ways[i].name, ways[i].kind, 1, now_ns() - since);
	}
	for (int i = 0; i < 50; i++)
		cancel_busy(in_loop);
	puts("ok");
}
