/* usage: give-up-rights WHAT. See test-stepping-back.py. */
#include "../../hazards/check.h"
#include "../../hazards/common/filter.h"
#include <errno.h>
#include <signal.h>
#include <sys/resource.h>

long work(long), through(long (*)(long), long);

static long spin(long unused)
{
	use_cpu(200);
	return 0;
}

static void start_children(int forbidden)
{
	for (int i = 0; i < 20; i++) {
		pid_t child = fork();

		if (!child) {
			if (forbidden)
				forbid(forbidden);
			REPEAT(work, 10);
			_exit(0);
		}
		CHECK(reap(child) == 0);
	}
}

static void overrun_stack(int number)
{
	for (volatile char *at = __builtin_frame_address(0);; at -= 1024) {
		int ends[2];

		/* The kernel finds out whether it can be read, without a fault. */
		CHECK(pipe(ends) == 0);
		if (write(ends[1], (char *)at, 1) != 1) {
			printf("%ld\n", (char *)__builtin_frame_address(0) - (char *)at);
			return;
		}
		close(ends[0]);
		close(ends[1]);
	}
}

int main(int argc, char **argv)
{
	const char *what = argv[1];

	REPEAT(work, 10);
	if (strcmp(what, "refused-filter") == 0) {
		CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 0 }) == -1);
		CHECK(errno == EINVAL || errno == EACCES);
	} else if (strcmp(what, "lenient-filter") == 0) {
		forbid(SYS_ptrace);
	} else if (strcmp(what, "strict-filter") == 0) {
		forbid(NEEDED_BY_RECORDER);
	} else if (strcmp(what, "children") == 0) {
		start_children(0);
	} else if (strcmp(what, "lenient-children") == 0) {
		start_children(SYS_ptrace);
	} else if (strcmp(what, "strict-children") == 0) {
		start_children(NEEDED_BY_RECORDER);
	} else if (strcmp(what, "failed-exec") == 0) {
		CHECK(execl("/nonexistent", "none", NULL) == -1 && errno == ENOENT);
		raise(SIGKILL);
	} else if (strcmp(what, "overrun") == 0) {
		sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = overrun_stack, .sa_flags = SA_ONSTACK },
		          NULL);
		raise(SIGUSR1);
	}
	if (argc > 2)
		through(spin, 0);
}
