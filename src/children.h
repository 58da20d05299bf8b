/* src/children.h: programs that this process starts, and that the recorder cannot follow into. */
#ifndef SRC_CHILDREN_H
#define SRC_CHILDREN_H

/* Before an exec, also in a child of vfork. Notes in the profile if the program will not be recorded. PATH is
 * NULL if it is not known. Returns the environment to pass. */
char *const *children_before_exec(const char *path, char *const *arguments, char *const *environment);

#endif
