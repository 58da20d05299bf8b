/* tools/launcher/preflight.h: tells from a program's file whether the loader will take the recorder. */
#ifndef TOOLS_LAUNCHER_PREFLIGHT_H
#define TOOLS_LAUNCHER_PREFLIGHT_H

/* Returns a sentence to free() that says why the program at PATH, or the interpreter of that script, cannot
 * be profiled and what to do; NULL if nothing is known to stand in the way. */
char *preflight_check(const char *path);

#endif
