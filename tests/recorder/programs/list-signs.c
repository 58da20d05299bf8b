/* Prints the name of each sign of being profiled that it finds. docs/visibility.md lists them. */
#define _GNU_SOURCE
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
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

static int catches_signal_33(void)
{
	FILE *status = fopen("/proc/self/status", "r");
	unsigned long long caught = 0;
	char line[256];

	while (fgets(line, sizeof line, status))
		sscanf(line, "SigCgt: %llx", &caught);
	fclose(status);
	/* Before glibc 2.34, libpthread catches it from the start, and 32 with it. */
	return (caught >> 31 & 3) == 2;
}

static stack_t handlers_stack;

static void note_stack(int number, siginfo_t *info, void *context)
{
	handlers_stack = ((ucontext_t *)context)->uc_stack;
}

static int has_alternate_stack(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_sigaction = note_stack, .sa_flags = SA_SIGINFO }, NULL);
	raise(SIGUSR1);
	return handlers_stack.ss_size != 0;
}

int main(void)
{
	struct rlimit locks;

	through(find_own_caller, 0);
	if (differs_from_file("through"))
		puts("library-code");
	if (differs_from_file("_exit"))
		puts("libc-code");
	if (dl_iterate_phdr(is_recorder, NULL))
		puts("second-copy");
	if (catches_signal_33())
		puts("signal");
	if (has_alternate_stack())
		puts("alternate-stack");
	if (getrlimit(RLIMIT_LOCKS, &locks) == 0 && locks.rlim_cur != locks.rlim_max)
		puts("lock-limit");
}
