#include "tools/launcher/signal-monitor.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	PATIENCE_MS = 100
};

struct request {
	int signal; /* to ask about, or 0 */
	pid_t sender;
	bool watch;
};

/* Without /proc there is no telling, and the answer is no. */
static bool has_resumed(pid_t pid)
{
	char path[32], status[128] = "";

	snprintf(path, sizeof path, "/proc/%d/stat", (int)pid);

	int fd = open(path, O_RDONLY);

	if (fd < 0)
		return false;

	const char *name_end = read(fd, status, sizeof status - 1) > 0 ? strrchr(status, ')') : NULL;

	close(fd);
	return name_end && name_end[2] != 'T';
}

/* The kernel signals a group's newest members first, so the monitor has its copy before the launcher. */
static bool take_copy(const struct request *request)
{
	const struct timespec now = { 0 };
	sigset_t wanted;
	siginfo_t copy;

	sigemptyset(&wanted);
	sigaddset(&wanted, request->signal);
	return sigtimedwait(&wanted, &copy, &now) > 0 && copy.si_pid == request->sender;
}

_Noreturn static void serve(int socket, pid_t launcher, pid_t program)
{
	struct request request = { 0 };
	struct pollfd input = { .fd = socket, .events = POLLIN };

	/* Under the launcher's name, `killall soprof` would look like a signal to the group. */
	prctl(PR_SET_NAME, "signal-monitor");
	for (;;) {
		if (poll(&input, 1, request.watch ? PATIENCE_MS : -1) <= 0) {
			if (request.watch && has_resumed(program))
				kill(launcher, SIGCONT);
		} else if (recv(socket, &request, sizeof request, 0) != sizeof request) {
			_exit(0);
		} else if (request.signal) {
			bool seen = take_copy(&request);

			send(socket, &seen, sizeof seen, MSG_NOSIGNAL);
		}
	}
}

struct signal_monitor signal_monitor_start(pid_t program)
{
	pid_t launcher = getpid();
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return (struct signal_monitor){ .socket = -1 };

	pid_t pid = fork();

	if (pid == 0) {
		close(ends[0]);
		serve(ends[1], launcher, program);
	}
	close(ends[1]);
	return (struct signal_monitor){ .pid = pid > 0 ? pid : 0, .socket = ends[0] };
}

void signal_monitor_end(struct signal_monitor *monitor)
{
	if (monitor->pid) {
		kill(monitor->pid, SIGKILL);
		waitpid(monitor->pid, NULL, 0);
	}
	close(monitor->socket);
	*monitor = (struct signal_monitor){ .socket = -1 };
}

static bool ask(const struct signal_monitor *monitor, struct request request)
{
	return monitor->pid &&
	       send(monitor->socket, &request, sizeof request, MSG_NOSIGNAL) == sizeof request;
}

bool signal_monitor_saw(const struct signal_monitor *monitor, const siginfo_t *signal)
{
	struct pollfd answer = { .fd = monitor->socket, .events = POLLIN };
	bool seen;

	if (!ask(monitor, (struct request){ .signal = signal->si_signo, .sender = signal->si_pid }))
		return false;
	/* The group may have been stopped, and the launcher alone continued. */
	while (poll(&answer, 1, PATIENCE_MS) == 0)
		kill(monitor->pid, SIGCONT);
	return recv(monitor->socket, &seen, sizeof seen, 0) == sizeof seen && seen;
}

void signal_monitor_watch(const struct signal_monitor *monitor, bool watching)
{
	ask(monitor, (struct request){ .watch = watching });
}
