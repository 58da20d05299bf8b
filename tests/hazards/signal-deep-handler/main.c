#include "../check.h"
#include <signal.h>

long work(long);

static void on_signal(int signal)
{
	volatile char ballast[200 << 10];

	for (size_t i = sizeof ballast; i--;)
		ballast[i] = 1;
	REPEAT(work, 100);
}

int main(void)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_ONSTACK };

	CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
	raise(SIGUSR1);
	use_cpu(10);
	puts("ok");
}
