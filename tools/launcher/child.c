#include "tools/launcher/child.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/launcher/say.h"
#include "tools/launcher/signal-monitor.h"

/* The wait status of a child that was continued. */
enum {
	RUNNING = 0xffff
};

/* What the launcher was started with and had to change. */
static struct {
	bool saved;
	sigset_t mask;
	sighandler_t on_child;
} inherited;

static void take_over_signals(void)
{
	sigset_t all;

	if (inherited.saved)
		return;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &inherited.mask);
	/* Were SIGCHLD ignored, the kernel would discard the program's status. */
	inherited.on_child = signal(SIGCHLD, SIG_DFL);
	inherited.saved = true;
}

_Noreturn static void become(char *const command[], char *const environment[], pid_t launcher, int error_pipe)
{
	/* SIGKILL cannot be relayed, so let the kernel do it. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != launcher)
		raise(SIGKILL);
	signal(SIGCHLD, inherited.on_child);
	sigprocmask(SIG_SETMASK, &inherited.mask, NULL);
	execvpe(command[0], command, environment);

	int error = errno;

	_exit(write(error_pipe, &error, sizeof error) < 0 ? STATUS_LAUNCHER_FAILED : STATUS_CANNOT_EXECUTE);
}

pid_t child_start(char *const command[], char *const environment[])
{
	pid_t launcher = getpid();
	int error_pipe[2];

	take_over_signals();
	if (pipe2(error_pipe, O_CLOEXEC) != 0)
		return -1;

	pid_t child = fork();
	int error = errno;

	if (child == 0)
		become(command, environment, launcher, error_pipe[1]);
	close(error_pipe[1]);
	if (read(error_pipe[0], &error, sizeof error) == sizeof error) {
		waitpid(child, NULL, 0);
		child = -1;
	}
	close(error_pipe[0]);
	errno = error;
	return child;
}

void child_release_files(void)
{
	DIR *files = opendir("/proc/self/fd");

	if (files) {
		for (const struct dirent *entry; (entry = readdir(files));) {
			int fd = (int)strtol(entry->d_name, NULL, 10);

			if (fd > STDERR_FILENO && fd != dirfd(files))
				close(fd);
		}
		closedir(files);
	}

	/* All three stay open, so that no later file takes the place of one. */
	close(STDIN_FILENO);
	close(STDOUT_FILENO);
	if (open("/dev/null", O_RDWR) == STDIN_FILENO && fcntl(STDERR_FILENO, F_GETFD) < 0)
		dup2(STDIN_FILENO, STDERR_FILENO);
	dup2(STDERR_FILENO, STDOUT_FILENO);
}

/* Lets SIGNAL have its default effect on the launcher. */
static void suffer(int number)
{
	sighandler_t disposition = signal(number, SIG_DFL);
	sigset_t only;

	sigemptyset(&only);
	sigaddset(&only, number);
	kill(getpid(), number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	sigprocmask(SIG_BLOCK, &only, NULL);
	signal(number, disposition);
}

static void send_on(pid_t target, const siginfo_t *signal)
{
	if (signal->si_code == SI_QUEUE)
		sigqueue(target, signal->si_signo, signal->si_value);
	else
		kill(target, signal->si_signo);
}

/* As when a server says that it is ready. */
static void send_to_parent(const siginfo_t *signal)
{
	if (getppid() > 1)
		send_on(getppid(), signal);
}

static void relay(const siginfo_t *signal, pid_t child, const struct signal_monitor *monitor)
{
	bool by_process = signal->si_code <= SI_USER;

	if (by_process && monitor->pid && signal->si_pid == monitor->pid)
		return;
	if (signal_monitor_saw(monitor, signal)) {
		/* A program that made a group of its own would have led this one, were it not for the
		 * launcher. */
		if (getpgrp() == getpid() && getpgid(child) != getpid())
			send_on(child, signal);
	} else if (by_process && signal->si_pid == child) {
		send_to_parent(signal);
	} else {
		send_on(child, signal);
	}
}

/* A child may signal its parent and end before the launcher has looked. */
static void relay_last_signals(pid_t child, int wait_status, const struct signal_monitor *monitor)
{
	siginfo_t signal;
	sigset_t wanted;

	sigfillset(&wanted);
	/* That one went to the whole group, perhaps before there was a monitor. */
	if (WIFSIGNALED(wait_status))
		sigdelset(&wanted, WTERMSIG(wait_status));
	while (sigtimedwait(&wanted, &signal, &(struct timespec){ 0 }) > 0)
		if (signal.si_code <= SI_USER && signal.si_pid == child &&
		    !signal_monitor_saw(monitor, &signal))
			send_to_parent(&signal);
}

static bool has_ended(int wait_status)
{
	return WIFEXITED(wait_status) || WIFSIGNALED(wait_status);
}

/* Updates STATUS with the news of CHILD. It reaps others too: as pid 1 the launcher inherits orphans. */
static void follow_children(pid_t child, struct signal_monitor *monitor, int *status)
{
	int news;

	for (pid_t pid; (pid = waitpid(-1, &news, WNOHANG | WUNTRACED | WCONTINUED)) > 0;) {
		if (pid == child)
			*status = news;
		else if (pid == monitor->pid && has_ended(news))
			monitor->pid = 0;
	}
}

int child_wait(pid_t child)
{
	const struct timespec now = { 0 };
	struct signal_monitor monitor = signal_monitor_start(child);
	int status = RUNNING;
	sigset_t all;

	sigfillset(&all);
	while (follow_children(child, &monitor, &status), !has_ended(status)) {
		siginfo_t signal;

		/* Stop only when nothing is left to relay: a SIGCONT may be waiting. */
		if (sigtimedwait(&all, &signal, WIFSTOPPED(status) ? &now : NULL) > 0) {
			if (signal.si_signo != SIGCHLD || signal.si_code <= SI_USER)
				relay(&signal, child, &monitor);
		} else if (errno == EAGAIN) {
			signal_monitor_watch(&monitor, true);
			suffer(WSTOPSIG(status));
			signal_monitor_watch(&monitor, false);
			status = RUNNING;
		}
	}
	relay_last_signals(child, status, &monitor);
	signal_monitor_end(&monitor);
	return status;
}

void child_end_like(int wait_status)
{
	if (WIFEXITED(wait_status))
		exit(WEXITSTATUS(wait_status));

	/* A core of the launcher would overwrite the program's. */
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	prctl(PR_SET_DUMPABLE, 0);
	suffer(WTERMSIG(wait_status));
	/* Pid 1 cannot signal itself. */
	exit(STATUS_SIGNAL_BASE + WTERMSIG(wait_status));
}
