/* usage: give-up-rights WHAT. See test-stepping-back.py. */
#include "../../hazards/check.h"
#include "../../hazards/common/filter.h"
#include <errno.h>
#include <link.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

struct code {
	char *start;
	size_t size;
	off_t offset;
	const char *path;
};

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

static int find_libc_code(struct dl_phdr_info *library, size_t unused, void *found)
{
	for (int i = 0; strstr(library->dlpi_name, "/libc.so") && i < library->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
		size_t skew = segment->p_vaddr % getpagesize();

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			*(struct code *)found =
			        (struct code){ (char *)library->dlpi_addr + segment->p_vaddr - skew,
				               segment->p_filesz + skew, segment->p_offset - skew,
				               library->dlpi_name };
	}
	return 0;
}

/* As programs do that distrust whatever may have hooked the C library. */
static void restore_libc(const char *how)
{
	struct code code;

	dl_iterate_phdr(find_libc_code, &code);
	int fd = open(code.path, O_RDONLY);

	if (strcmp(how, "mapped") == 0)
		CHECK(mmap(code.start, code.size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, fd,
		           code.offset) == code.start);
	else if (strcmp(how, "dropped") == 0)
		CHECK(madvise(code.start, code.size, MADV_DONTNEED) == 0);
	else
		CHECK(mprotect(code.start, code.size, PROT_READ | PROT_WRITE | PROT_EXEC) == 0 &&
		      pread(fd, code.start, code.size, code.offset) == (ssize_t)code.size);
}

static int exit_child(void *unused)
{
	return 0;
}

static void share_thread(void)
{
	static char stack[1 << 16];

	CHECK(reap(clone(exit_child, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL)) == 0);
}

/* Only a forked child then waits. */
static void sleep_in_child(void)
{
	pid_t child = fork();

	if (!child) {
		REPEAT(work, 10);
		usleep(20000);
		_exit(0);
	}
	CHECK(child > 0 && reap(child) == 0);
}

int main(int argc, char **argv)
{
	const char *what = argv[1];

	REPEAT(work, 10);
	usleep(1000);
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
	} else if (strncmp(what, "libc-", 5) == 0) {
		restore_libc(what + 5);
	} else if (strcmp(what, "shared-thread") == 0) {
		share_thread();
		sleep_in_child();
	} else if (strcmp(what, "overrun") == 0) {
		sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = overrun_stack, .sa_flags = SA_ONSTACK },
		          NULL);
		raise(SIGUSR1);
	}
	if (argc > 2 && strcmp(argv[2], "then sleep") == 0)
		usleep(20000);
	else if (argc > 2)
		through(spin, 0);
}
