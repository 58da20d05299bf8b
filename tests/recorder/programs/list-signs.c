/* Prints the name of each sign of being profiled that it finds. docs/visibility.md lists them. */
#define _GNU_SOURCE
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

long through(long (*)(long), long);

static long find_own_caller(long unused)
{
	void *frames[3];
	Dl_info info;

	/* This function, through, and then main unless something stands between. */
	if (backtrace(frames, 3) != 3 || !dladdr(frames[2], &info) || !info.dli_sname ||
	    strcmp(info.dli_sname, "main") != 0)
		puts("extra-frame");
	return 0;
}

/* Code lies as far into its file as it does into the loaded image. */
static int differs_from_file(const char *symbol)
{
	char *code = dlsym(RTLD_DEFAULT, symbol), original[16];
	Dl_info info;

	dladdr(code, &info);
	int fd = open(info.dli_fname, O_RDONLY);
	return pread(fd, original, sizeof original, code - (char *)info.dli_fbase) != sizeof original ||
	       memcmp(code, original, sizeof original) != 0;
}

static int is_recorder(struct dl_phdr_info *object, size_t size, void *unused)
{
	return strstr(object->dlpi_name, "libsoprof") != NULL;
}

int main(void)
{
	struct rlimit locks;
	void *action[4] = { 0 };
	stack_t stack;

	through(find_own_caller, 0);
	if (differs_from_file("through"))
		puts("library-code");
	if (differs_from_file("_exit"))
		puts("libc-code");
	if (dl_iterate_phdr(is_recorder, NULL))
		puts("second-copy");
	if (syscall(SYS_rt_sigaction, 33, NULL, action, 8) == 0 && action[0] != SIG_DFL &&
	    action[0] != SIG_IGN) {
		Dl_info info;
		if (!dladdr(action[0], &info) || strstr(info.dli_fname, "libsoprof"))
			puts("signal");
	}
	if (syscall(SYS_sigaltstack, NULL, &stack) == 0 && !(stack.ss_flags & SS_DISABLE))
		puts("alternate-stack");
	if (getrlimit(RLIMIT_LOCKS, &locks) == 0 && locks.rlim_cur != locks.rlim_max)
		puts("lock-limit");
}
