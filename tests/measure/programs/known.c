/* usage: known CASE
 * Prints "FUNCTION WALL CPU BLOCKED" in milliseconds for each stretch of calls, by the kernel's own figures.
 * So the truth is known however busy the machine is. */
#include "known.h"

#include <arpa/inet.h>

enum {
	TURNS = 10,
	TURN_US = 15000,
};

struct moment {
	double wall, cpu, no_core;
	int over;
};

static struct moment now(void)
{
	FILE *file = fopen("/proc/thread-self/schedstat", "r");
	double no_core_ns;

	if (!file || fscanf(file, "%*f %lf", &no_core_ns) != 1)
		abort();
	struct moment moment = { clock_ms(CLOCK_MONOTONIC), clock_ms(CLOCK_THREAD_CPUTIME_ID),
		                 no_core_ns / 1e6 };

	fclose(file);
	return moment;
}

static void tell(const char *function, struct moment *start)
{
	struct moment end = now();
	double wall = end.wall - start->wall, cpu = end.cpu - start->cpu;

	printf("%s %f %f %f\n", function, wall, cpu, wall - cpu - (end.no_core - start->no_core));
	start->over = 1;
}

#define MEASURE(function) for (struct moment start_ = now(); !start_.over; tell(#function, &start_))
#define REPEAT(times) for (int i = 0; i < (times); i++)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, other_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t tokens;
static volatile int turn;
static int ends[2], back[2];

static pthread_t start(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, function, argument) != 0)
		abort();
	return thread;
}

static void *in_turns(void *step)
{
	REPEAT(TURNS)
	{
		usleep(TURN_US);
		((void (*)(void))step)();
	}
	return NULL;
}

static void sleeps(void)
{
	MEASURE(retry) retry(4, 50);
	MEASURE(compute) compute(100);
}

static void short_sleeps(void)
{
	MEASURE(doze) REPEAT(200000) doze(i % 400 ? 0 : 900);
}

/* A thread that has just computed gets its core back later than one that has not. */
static void uneven_sleeps(void)
{
	MEASURE(doze) REPEAT(200) doze(500);
	MEASURE(retry) REPEAT(100) compute(2), retry(1, 1);
	MEASURE(await_poll) REPEAT(5) await_poll(-1, 20);
}

static void *reader(void *unused)
{
	sem_post(&tokens);
	MEASURE(look_up) look_up(&mutex);
	sem_post(&tokens);
	MEASURE(look_at) look_at(&rwlock);
	return unused;
}

static void locks(void)
{
	REPEAT(1000000) look_up(&mutex);
	pthread_mutex_lock(&mutex);
	pthread_rwlock_wrlock(&rwlock);
	pthread_t thread = start(reader, NULL);

	sem_wait(&tokens);
	usleep(300000);
	pthread_mutex_unlock(&mutex);
	sem_wait(&tokens);
	usleep(100000);
	pthread_rwlock_unlock(&rwlock);
	pthread_join(thread, NULL);
}

static void next_turn(void)
{
	pthread_mutex_lock(&mutex);
	turn++;
	pthread_cond_broadcast(&changed);
	pthread_mutex_unlock(&mutex);
}

static void give_token(void)
{
	sem_post(&tokens);
}

static void arrive(void)
{
	pthread_barrier_wait(&barrier);
}

static void nothing(void)
{
}

static void events(void)
{
	pthread_barrier_init(&barrier, NULL, 2);
	start(in_turns, next_turn);
	MEASURE(await_turn) REPEAT(TURNS) await_turn(&changed, &mutex, &turn, i + 1);
	start(in_turns, give_token);
	MEASURE(take_token) REPEAT(TURNS) take_token(&tokens);
	start(in_turns, arrive);
	MEASURE(meet) REPEAT(TURNS) meet(&barrier);
	MEASURE(await_thread) await_thread(start(in_turns, nothing));
}

static void put_byte(void)
{
	if (write(ends[1], "", 1) != 1)
		abort();
}

static void take_byte(void)
{
	if (read(ends[0], &(char){ 0 }, 1) != 1)
		abort();
}

static void drain(void)
{
	static char bytes[1 << 16];

	if (read(ends[0], bytes, sizeof bytes) <= 0)
		abort();
}

static void connect_ends(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof address;
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	ends[1] = socket(AF_INET, SOCK_STREAM, 0);
	if (bind(listener, (void *)&address, size) || listen(listener, 1) ||
	    getsockname(listener, (void *)&address, &size) || connect(ends[1], (void *)&address, size))
		abort();
	ends[0] = accept(listener, NULL, NULL);
}

static void streams(void)
{
	connect_ends();
	pthread_t thread = start(in_turns, put_byte);

	MEASURE(receive) REPEAT(TURNS) receive(ends[0], 1);
	pthread_join(thread, NULL);
	if (pipe(ends) != 0 || fcntl(ends[1], F_SETPIPE_SZ, 1 << 16) != 1 << 16)
		abort();
	start(in_turns, drain);
	MEASURE(deliver) REPEAT(TURNS) deliver(ends[1], 1 << 16);
}

static void polls(void)
{
	int epoll = epoll_create1(0);

	connect_ends();
	epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &(struct epoll_event){ EPOLLIN });
	start(in_turns, put_byte);
	MEASURE(await_poll) REPEAT(TURNS) await_poll(ends[0], -1), take_byte();
	start(in_turns, put_byte);
	MEASURE(await_select) REPEAT(TURNS) await_select(ends[0]), take_byte();
	start(in_turns, put_byte);
	MEASURE(await_epoll) REPEAT(TURNS) await_epoll(epoll), take_byte();
}

static void children(void)
{
	pid_t child = fork();

	if (child == 0)
		_exit(usleep(150000));
	MEASURE(await_child) await_child(child);
	MEASURE(run_command) run_command("sleep 0.15");
}

static void *echo(void *unused)
{
	for (char byte; read(ends[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;)
		multiply(1, 10000);
	return unused;
}

/* Waits of microseconds, most of which the kernel is not asked about. */
static void ping_pong(void)
{
	if (pipe(ends) != 0 || pipe(back) != 0)
		abort();
	start(echo, NULL);
	MEASURE(receive) REPEAT(10000) put_byte(), receive(back[0], 1);
}

/* System calls that take long or come often, and never sleep. */
static void no_waits(void)
{
	int zeros = open("/dev/zero", O_RDONLY);

	MEASURE(receive) FOR_CPU_MS(200) receive(zeros, 1 << 22);
	MEASURE(await_poll) FOR_CPU_MS(100) REPEAT(100) await_poll(zeros, 0);
	MEASURE(retry) retry(1, 100);
}

static void runtime(void)
{
	MEASURE(copy) FOR_CPU_MS(300) copy();
	MEASURE(allocate) FOR_CPU_MS(200) allocate();
	MEASURE(compute) compute(100);
}

static void tail_calls(void)
{
	MEASURE(jump_to_compute) REPEAT(50) jump_to_compute(4);
	MEASURE(jump_to_sleep) REPEAT(50) jump_to_sleep(4000);
}

static void tail_calls_by_pointer(void)
{
	static void (*volatile working)(int) = jump_to_compute, (*volatile sleeping)(int) = jump_to_sleep;

	MEASURE(jump_to_compute) REPEAT(50) working(4);
	MEASURE(jump_to_sleep) REPEAT(50) sleeping(4000);
}

static void tiny_calls(void)
{
	MEASURE(among_tiny_calls) among_tiny_calls(300);
}

static void rare_slow_calls(void)
{
	MEASURE(rarely_slow) REPEAT(3000000) rarely_slow(i);
}

static void shared_helper(void)
{
	FOR_CPU_MS(1200) REPEAT(100) busy_parent(), idle_parent();
}

static void *short_life(void *unused)
{
	MEASURE(retry) retry(1, 2);
	return unused;
}

static void short_threads(void)
{
	REPEAT(100) pthread_join(start(short_life, NULL), NULL);
}

static void *idle_worker(void *unused)
{
	await_turn(&changed, &other_mutex, &turn, 1);
	return unused;
}

static void idle_pool(void)
{
	REPEAT(16) start(idle_worker, NULL);
	MEASURE(retry) retry(2, 100);
}

static void *spinner(void *unused)
{
	spin_until(&turn);
	return unused;
}

static void spinning(void)
{
	clockid_t clock;

	pthread_getcpuclockid(start(spinner, NULL), &clock);
	while (clock_ms(clock) < 200)
		usleep(10000);
}

static void *lock_backwards(void *unused)
{
	lock_both(&other_mutex, &mutex);
	return unused;
}

static void deadlock(void)
{
	start(lock_backwards, NULL);
	printf("%d\n", getpid());
	fflush(stdout);
	lock_both(&mutex, &other_mutex);
}

/* Until it is killed, one thread hangs and the other takes turns at work and sleep. */
static void server(void)
{
	pthread_mutex_lock(&mutex);
	start(reader, NULL);
	compute(100);
	printf("%d\n", getpid());
	fflush(stdout);
	for (;;)
		compute(2), retry(1, 20);
}

#define CASE(function)                                                                                       \
	{                                                                                                    \
#function, function                                                                          \
	}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		CASE(sleeps),
		CASE(short_sleeps),
		CASE(uneven_sleeps),
		CASE(locks),
		CASE(events),
		CASE(streams),
		CASE(polls),
		CASE(children),
		CASE(ping_pong),
		CASE(no_waits),
		CASE(runtime),
		CASE(tail_calls),
		CASE(tail_calls_by_pointer),
		CASE(tiny_calls),
		CASE(rare_slow_calls),
		CASE(shared_helper),
		CASE(short_threads),
		CASE(idle_pool),
		CASE(spinning),
		CASE(deadlock),
		CASE(server),
	};

	alarm(100);
	sem_init(&tokens, 0, 0);
	for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++)
		if (strcmp(argv[1], cases[i].name) == 0)
			return cases[i].run(), 0;
	return 2;
}
