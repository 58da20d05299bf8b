/* src/setup/environment.h: the recorder's place in an environment, this process's or a child's. */
#ifndef SRC_SETUP_ENVIRONMENT_H
#define SRC_SETUP_ENVIRONMENT_H

#include <stdbool.h>
#include <stddef.h>

/* Whether LD_AUDIT is set. The recorder may be there under any name. */
bool environment_has_auditor(char *const *environment);

/* The bytes that environment_drop_recorder needs; 0 if LD_AUDIT has nothing with soprof in its name. */
size_t environment_copy_size(char *const *environment);

/* Makes in ROOM a copy whose LD_AUDIT has only the other auditors. */
char **environment_drop_recorder(char *const *environment, void *room);

#endif
