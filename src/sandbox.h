/* src/sandbox.h: keeps recording in a program that gives up rights. */
#ifndef SRC_SANDBOX_H
#define SRC_SANDBOX_H

/* The process may be about to lose the way to its file: makes the file, with room to spare. */
void sandbox_prepare(void);

/* The program is about to install a seccomp filter. Sampling ends, and the recorder makes no more system
 * calls; counting and timing go on in the room that is there. */
void sandbox_enter(void);

#endif
