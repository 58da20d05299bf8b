/* src/setup/debugger.h: notices a debugger. It would stop at each sample, and could put a breakpoint into the
 * middle of an entry patch, so under one the recorder takes no samples and changes no code.
 * valgrind is one too: it replaces functions by their entry, and reports the sampler's reads as errors. */
#ifndef SRC_SETUP_DEBUGGER_H
#define SRC_SETUP_DEBUGGER_H

#include <stdbool.h>

extern bool debugger_attached;

void debugger_detect(void);

#endif
