#include "../check.h"
#include <signal.h>

extern "C" long load(const long *);

static void on_fault(int signal)
{
	throw signal;
}

int main()
{
	struct sigaction action = {};

	action.sa_handler = on_fault;
	action.sa_flags = SA_NODEFER;
	CHECK(sigaction(SIGSEGV, &action, nullptr) == 0);
	for (long i = 0; i < 300; i++) {
		try {
			CHECK(load(i % 2 ? nullptr : &i) == MIX(i) && i % 2 == 0);
		} catch (int signal) {
			CHECK(signal == SIGSEGV && i % 2);
		}
	}
	puts("ok");
}
