/* tools/launcher/locate.h: finds soprof's other parts and the user's program. Results are to free(). */
#ifndef TOOLS_LAUNCHER_LOCATE_H
#define TOOLS_LAUNCHER_LOCATE_H

#define RECORDER_NAME "libsoprof.so"

/* The absolute path of the recorder that belongs to this launcher, even in a moved tree. Exits if there is
 * none that the loader can use. */
char *locate_recorder(void);

/* The soprof-report beside this launcher, or NULL. */
char *locate_report(void);

/* The file that execvp(3) would run for NAME, or NULL. */
char *locate_program(const char *name);

#endif
