/* src/measure/samples/sampler.h: a timer on each thread's CPU clock, whose signal takes a sample.
 * The signal is number 33, which glibc keeps for itself: programs can neither see nor block it through libc.
 */
#ifndef SRC_MEASURE_SAMPLES_SAMPLER_H
#define SRC_MEASURE_SAMPLES_SAMPLER_H

#include "src/objects/object.h"
#include "src/store/thread.h"

#include <signal.h>

/* Starts sampling THREAD, the calling one. Needs the lock. */
void sampler_begin(struct thread *thread);

void sampler_stop(struct thread *thread);

/* THREAD, the calling one, is about to end. The kernel looks at its timer only at a tick, and on a crowded
 * core it may long have run between ticks alone. Accounts for that time, where there is ground to. */
void sampler_catch_up(struct thread *thread);

/* For all threads. They need the lock. */
void sampler_pause_all(void);
void sampler_resume_all(void);

/* From now on a timer expires only while its thread is outside the kernel. */
void sampler_avoid_kernel(void);

/* The calling thread is about to call io_uring_enter: see src/measure/samples/ring-wait.h. */
void sampler_spare_ring_wait(unsigned least, unsigned flags, uintptr_t *argument, uintptr_t *size);

/* Makes the program's rt_sigaction for it, if that concerns the sampler's signal. The handler stays unless
 * the program has one of its own. False if the call is left to the program. */
bool sampler_call_sigaction(int signal, const void *wanted, void *old, size_t mask_size);

/* Before 2.34, libpthread installs its own handler as it is loaded: takes the signal back. */
void sampler_keep_signal(void);

/* The same, but it costs a system call only once such a libpthread has been noted. */
void sampler_keep_signal_from_libpthread(void);
void sampler_note_object(struct object *object);

/* Makes the program's call of sigaltstack for it, so that it does not find the recorder's stack. False if it
 * failed, as the program's own then will. */
bool sampler_call_sigaltstack(const stack_t *wanted, stack_t *old);

/* THREAD, the calling one, is ending or in exit(). Programs free their alternate stacks about then, and often
 * leave them set: samples go to the recorder's from now on. */
void sampler_leave_program_stack(struct thread *thread);

/* Signal frames have grown: stops sampling threads whose own alternate stack is now too small. */
void sampler_check_program_stacks(void);

#endif
