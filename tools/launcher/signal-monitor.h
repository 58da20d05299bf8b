/* tools/launcher/signal-monitor.h: a small process that sees what the launcher cannot.
 *
 * A signal sent to the process group (Ctrl-C, timeout, mpirun) has already reached the program, and one sent
 * to the launcher alone has not, yet the two look the same. The monitor is in the group and nobody knows its
 * pid, so it gets only the first kind. It also wakes a stopped launcher when someone continues the program.
 */
#ifndef TOOLS_LAUNCHER_SIGNAL_MONITOR_H
#define TOOLS_LAUNCHER_SIGNAL_MONITOR_H

#include <signal.h>
#include <stdbool.h>

struct signal_monitor {
	pid_t pid;  /* 0 if it could not start: then it has seen nothing */
	int socket; /* to it */
};

/* All signals must be blocked. */
struct signal_monitor signal_monitor_start(pid_t program);
void signal_monitor_end(struct signal_monitor *monitor);

/* Whether SIGNAL, which the launcher has just taken, went to the whole group. */
bool signal_monitor_saw(const struct signal_monitor *monitor, const siginfo_t *signal);

/* While WATCHING, the monitor sends the launcher SIGCONT whenever the program is not stopped. */
void signal_monitor_watch(const struct signal_monitor *monitor, bool watching);

#endif
