/* src/measure/waits/waits.h: measures the system calls that may block or move bytes. It runs on the program's
 * stack, takes no lock, and a signal handler may enter it again at any instruction. */
#ifndef SRC_MEASURE_WAITS_WAITS_H
#define SRC_MEASURE_WAITS_WAITS_H

#include "src/arch/measure.h"
#include "src/store/thread.h"

bool waits_start(void);

/* The probes call these. The last is for a call that had no probe before it. */
void waits_before_syscall(const struct syscall_frame *frame);
void waits_after_syscall(const struct syscall_frame *frame);
void waits_after_unseen_syscall(const struct syscall_frame *frame);

/* The calling thread goes on at SP, by a jump or a cancellation that may have left a system call. */
void waits_left(uintptr_t sp);

/* THREAD is dead, and its record may go to another. */
void waits_forget_thread(struct thread *thread);

#endif
