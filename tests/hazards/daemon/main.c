#include "../check.h"
#include <sys/mman.h>
#include <sys/prctl.h>

enum {
	FILES = 32
};

long work(long);

static void serve(void)
{
	CHECK(chdir("/") == 0);
	for (int fd = 0; fd < 4096; fd++)
		close(fd);
	for (int fd = 0; fd < FILES; fd++)
		CHECK(memfd_create("own", 0) == fd);
	REPEAT(work, 20000);
	for (int fd = 0; fd < FILES; fd++)
		CHECK(lseek(fd, 0, SEEK_END) == 0); /* still open, and nobody wrote to it */
	exit(7);
}

int main(void)
{
	CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0); /* to adopt and reap the daemon */
	REPEAT(work, 100);

	pid_t child = fork();
	CHECK(child >= 0);
	if (child == 0) {
		CHECK(setsid() > 0);
		if (fork() == 0)
			serve();
		_exit(0);
	}
	CHECK(reap(child) == 0);
	CHECK(reap(-1) == 7);
	puts("ok");
}
