/* usage: grant-amx COMMAND...
 * Answers arch_prctl as a kernel does on a CPU with AMX. The command must have one thread. */
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	GET_PERMISSION = 0x1022,
	REQUEST_PERMISSION = 0x1023,
};

int main(int argc, char **argv)
{
	pid_t child = argc > 1 ? fork() : -1;
	int status = 0, answering = 0, signal = 0;
	unsigned long permitted = 0;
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
		if (answering) {
			call.rax = answering = 0;
		} else if (call.orig_rax == SYS_arch_prctl && call.rax == -(unsigned long long)ENOSYS &&
		           (call.rdi == GET_PERMISSION || call.rdi == REQUEST_PERMISSION)) {
			if (call.rdi == GET_PERMISSION)
				ptrace(PTRACE_POKEDATA, child, call.rsi, permitted);
			else
				permitted |= 1UL << call.rsi;
			call.orig_rax = -1ULL;
			answering = 1;
		}
		ptrace(PTRACE_SETREGS, child, NULL, &call);
	}
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
