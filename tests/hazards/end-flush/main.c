#include "../check.h"
#include <signal.h>

long work(long);

KEEP static void use_library(void)
{
	REPEAT(work, 100);
}

static ssize_t write_late(void *cookie, const char *bytes, size_t size)
{
	sigset_t blocked;

	CHECK(sigprocmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, SIGTERM));
	use_library();
	return write(1, bytes, size);
}

int main(void)
{
	use_library();
	fputs("ok\n", fopencookie(NULL, "w", (cookie_io_functions_t){ .write = write_late }));
}
