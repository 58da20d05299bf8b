/* usage: shadow-stack COMMAND...
 * Does for x86-64 what the CPU's shadow stack would. Between the command's two SIGUSR1 it steps through each
 * instruction, and fails if a return goes elsewhere than its call has pushed. */
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t child;
static unsigned long shadow[1 << 16], depth, returns;

/* Returns the signal that stopped it, or 0. */
static int resume(enum __ptrace_request how)
{
	int status;

	ptrace(how, child, NULL, NULL);
	return waitpid(child, &status, 0) == child && WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
}

static unsigned long word_at(unsigned long address)
{
	return (unsigned long)ptrace(PTRACE_PEEKDATA, child, address, NULL);
}

int main(int argc, char **argv)
{
	struct user_regs_struct before, after;

	if (argc > 1 && (child = fork()) == 0) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		_exit(execvp(argv[1], argv + 1));
	}
	waitpid(child, NULL, 0);
	for (int signal; (signal = resume(PTRACE_CONT)) != SIGUSR1;)
		if (!signal)
			return 2;
	for (int signal = SIGTRAP; signal == SIGTRAP;) {
		ptrace(PTRACE_GETREGS, child, NULL, &before);
		unsigned long code = word_at(before.rip);

		/* Past REX, and the prefixes rep, bnd and notrack. */
		while ((code & 0xf0) == 0x40 || (code & 0xfe) == 0xf2 || (code & 0xff) == 0x3e)
			code >>= 8;
		signal = resume(PTRACE_SINGLESTEP);
		ptrace(PTRACE_GETREGS, child, NULL, &after);
		if (signal == SIGTRAP && ((code & 0xff) == 0xe8 || (code & 0x38ff) == 0x10ff))
			shadow[depth++] = word_at(after.rsp);
		if (signal == SIGTRAP && (code & 0xff) == 0xc3 && depth && ++returns &&
		    shadow[--depth] != after.rip) {
			printf("the return at %llx goes to %llx, not %lx\n", before.rip, after.rip,
			       shadow[depth]);
			kill(child, SIGKILL);
			return 1;
		}
	}
	while (resume(PTRACE_CONT))
		continue;
	return returns ? 0 : 2;
}
