/* tools/launcher/child.h: runs a program so that, seen from outside, the launcher is that program: signals
 * reach it once, and the launcher stops and ends as it does. */
#ifndef TOOLS_LAUNCHER_CHILD_H
#define TOOLS_LAUNCHER_CHILD_H

#include <sys/types.h>

/* Starts COMMAND, found as by execvp(3), with the signal mask and dispositions that the launcher was given.
 * Returns its pid, or -1 with errno set. From here on the launcher has all signals blocked. */
pid_t child_start(char *const command[], char *const environment[]);

/* Closes the launcher's copies of the program's files, so that a pipe ends when the program closes it.
 * Afterwards standard output is standard error. */
void child_release_files(void);

/* Relays signals and stops until CHILD ends, and returns its wait status. */
int child_wait(pid_t child);

/* Ends the launcher with that exit code, or by that signal. */
_Noreturn void child_end_like(int wait_status);

#endif
