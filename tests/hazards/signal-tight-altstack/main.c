#include "../check.h"
#include <signal.h>

enum {
	SPARE = 768,
#ifdef __aarch64__
	LEAST = 5120, /* that the kernel accepts */
#else
	LEAST = 2048,
#endif
	PATTERN = 0x5a
};

long work(long);

static char area[1 << 17] __attribute__((aligned(64))), *handler_frame;
static int ends[2];

static void measure(int signal)
{
	handler_frame = __builtin_frame_address(0);
}

static void on_signal(int signal)
{
	CHECK(write(ends[1], "", 1) == 1 && work(1) == MIX(1));
}

static void raise_on_top(size_t size, void (*handler)(int))
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_ONSTACK };

	CHECK(sigaltstack(&(stack_t){ .ss_sp = area + sizeof area - size, .ss_size = size }, NULL) == 0);
	CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
	raise(SIGUSR1);
}

int main(void)
{
	CHECK(pipe(ends) == 0);
	raise_on_top(sizeof area, measure);
	size_t size = area + sizeof area - handler_frame + SPARE;

	size = size < LEAST ? LEAST : size;
	memset(area, PATTERN, sizeof area);
	raise_on_top(size, on_signal);
	for (size_t i = 0; i < sizeof area - size; i++)
		CHECK(area[i] == PATTERN);
	REPEAT(work, 100);
	puts("ok");
}
