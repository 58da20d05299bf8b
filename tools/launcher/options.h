/* tools/launcher/options.h: the command line. A flag that has a SOPROF_* variable just sets it. */
#ifndef TOOLS_LAUNCHER_OPTIONS_H
#define TOOLS_LAUNCHER_OPTIONS_H

#include <stdbool.h>

struct options {
	bool quiet;
	char **command; /* part of argv; never empty */
};

/* Exits after --help, --version or wrong usage. */
struct options options_read(int argc, char **argv);

#endif
