/* usage: limits NAME. Ends with 0 if the system does what Linux does, and with 1 if it has the named limit.
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <unistd.h>

static bool has_one_thread(void)
{
	DIR *threads = opendir("/proc/self/task");
	int entries = 0;

	while (threads && readdir(threads))
		entries++;
	return entries == 3;
}

int main(int argc, char **argv)
{
	const char *name = argc > 1 ? argv[1] : "";

	if (strcmp(name, "subreaper") == 0)
		return prctl(PR_SET_CHILD_SUBREAPER, 1) != 0;
	if (strcmp(name, "threads") == 0)
		return !has_one_thread();
	if (strcmp(name, "ptrace") == 0)
		return ptrace(PTRACE_CONT, getpid(), NULL, NULL) != 0 && errno == ENOSYS;
	if (strcmp(name, "seccomp") == 0)
		return prctl(PR_GET_SECCOMP) < 0;
	if (strcmp(name, "address-space") == 0)
		return mmap(NULL, 192 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED;
	return 0;
}
