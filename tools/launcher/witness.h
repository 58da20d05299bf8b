/* tools/launcher/witness.h: a small process that sees what the launcher cannot.
 *
 * A signal sent to the process group (Ctrl-C, timeout, mpirun) has already reached the program, and one sent
 * to the launcher alone has not, yet the two look the same. The witness is in the group and nobody knows its
 * pid, so it gets only the first kind. It also wakes a stopped launcher when someone continues the program.
 */
#ifndef TOOLS_LAUNCHER_WITNESS_H
#define TOOLS_LAUNCHER_WITNESS_H

#include <signal.h>
#include <stdbool.h>

struct witness {
	pid_t pid;  /* 0 if it could not start: then it has seen nothing */
	int socket; /* to it */
};

/* All signals must be blocked. */
struct witness witness_start(pid_t program);
void witness_end(struct witness *witness);

/* Whether SIGNAL, which the launcher has just taken, went to the whole group. */
bool witness_saw(const struct witness *witness, const siginfo_t *signal);

/* While WATCHING, the witness sends the launcher SIGCONT whenever the program is not stopped. */
void witness_watch(const struct witness *witness, bool watching);

#endif
