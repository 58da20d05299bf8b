/* For cases that wait. No bound rests on how fast the machine is. */
#include <sys/syscall.h>

enum {
	WAIT_NS = 10000000
};

static inline long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline int is_asleep(long tid)
{
	char text[256] = "";

	sprintf(text, "/proc/%ld/task/%ld/stat", tid, tid);
	int fd = open(text, O_RDONLY);

	CHECK(fd >= 0 && read(fd, text, sizeof text - 1) > 0);
	close(fd);
	return strrchr(text, ')')[2] == 'S';
}

/* Returns once the thread has been asleep at every look for WAIT_NS. */
static inline void let_sleep(long tid)
{
	for (long since = 0; !since || now_ns() - since < WAIT_NS; usleep(WAIT_NS / 4000))
		since = !is_asleep(tid) ? 0 : since ? since : now_ns();
}

/* SYMBOL has slept TIMES for WAIT_NS, within ELAPSED_NS. The margins are for the CPU time of system calls
 * under an emulator, and for the rate of the recorder's clock. */
static inline void expect_waits(const char *symbol, const char *kind, long times, long elapsed_ns)
{
	int fd = open(HERE "expect-more", O_WRONLY | O_CREAT | O_APPEND, 0644);

	CHECK(dprintf(fd, "waits %s %s %ld %ld\n", symbol, kind, times * WAIT_NS * 6 / 10,
	              elapsed_ns * 21 / 20) > 0);
	close(fd);
}
