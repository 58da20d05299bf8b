#include "../check.h"
#include <signal.h>
#include <sys/mman.h>

enum {
	AREA = 1 << 17,
	SPARE = 2048
};

long work(long);

static char *handler_frame;

static void measure(int signal)
{
	handler_frame = __builtin_frame_address(0);
}

static void on_signal(int signal)
{
	REPEAT(work, 1000);
	use_cpu(40);
}

static void raise_on(char *stack, size_t size, void (*handler)(int))
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_ONSTACK };

	CHECK(sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = size }, NULL) == 0);
	CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
	raise(SIGUSR1);
}

int main(void)
{
	char *guard = mmap(NULL, 2 * AREA, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
	     *stack = guard + AREA;

	CHECK(guard != MAP_FAILED && mprotect(stack, AREA, PROT_READ | PROT_WRITE) == 0);
	raise_on(stack, AREA, measure);
	raise_on(stack, (stack + AREA - handler_frame + SPARE + 63) & -64, on_signal);
	puts("ok");
}
