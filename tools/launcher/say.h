/* tools/launcher/say.h: the launcher's messages, and its own exit statuses, which are those of env(1). */
#ifndef TOOLS_LAUNCHER_SAY_H
#define TOOLS_LAUNCHER_SAY_H

enum {
	STATUS_USAGE = 2,
	STATUS_LAUNCHER_FAILED = 125,
	STATUS_CANNOT_EXECUTE = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNAL_BASE = 128,
};

/* Prints "soprof: " and one line on stderr, in one write, so that ranks do not interleave. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

_Noreturn void say_and_exit(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
