/* usage: no-execmod COMMAND...
 * Refuses what SELinux does without `execmod`: to make executable a file's mapping that is not, and that has
 * been written. The command must have one thread. Prints the number of refusals. */
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

static int needs_execmod(pid_t child, unsigned long address)
{
	unsigned long start, end, inode, written = 0;
	char line[4096], access[5];
	int found = 0;

	sprintf(line, "/proc/%d/smaps", child);
	FILE *maps = fopen(line, "r");

	while (fgets(line, sizeof line, maps) && !(found && sscanf(line, "Anonymous: %lu", &written) == 1))
		if (sscanf(line, "%lx-%lx %4s %*x %*s %lu", &start, &end, access, &inode) == 4)
			found = start <= address && address < end && inode && access[2] != 'x';
	fclose(maps);
	return written != 0;
}

int main(int argc, char **argv)
{
	pid_t child = argc > 1 ? fork() : -1;
	int status = 0, refused = 0, refusing = 0, signal = 0;
	struct user_regs_struct call;

	if (child == 0) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		_exit(execvp(argv[1], argv + 1));
	}
	waitpid(child, NULL, 0);
	ptrace(PTRACE_SETOPTIONS, child, NULL, PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC);
	while (ptrace(PTRACE_SYSCALL, child, NULL, signal) == 0 && waitpid(child, &status, 0) == child &&
	       WIFSTOPPED(status)) {
		signal = (WSTOPSIG(status) & 0x7f) == SIGTRAP ? 0 : WSTOPSIG(status);
		ptrace(PTRACE_GETREGS, child, NULL, &call);
		if (refusing) {
			call.rax = -(unsigned long long)EACCES;
			refusing = 0;
		} else if (call.orig_rax == SYS_mprotect && call.rax == -(unsigned long long)ENOSYS &&
		           call.rdx & PROT_EXEC && needs_execmod(child, call.rdi)) {
			call.orig_rax = -1ULL;
			refused += refusing = 1;
		}
		ptrace(PTRACE_SETREGS, child, NULL, &call);
	}
	printf("%d refused\n", refused);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
