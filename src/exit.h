/* src/exit.h: the last work of a process that ends normally. */
#ifndef SRC_EXIT_H
#define SRC_EXIT_H

/* exit() has been called. Its handlers may yet close stderr, so this is the time to speak. */
void exit_begin(void);

/* Completes the profile. STATUS is -1 if it is not known. */
void exit_finish(int status);

#endif
