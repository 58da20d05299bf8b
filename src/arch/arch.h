/* src/arch/arch.h: what every layer needs from a CPU. Each CPU's folder supplies a cpu.h, which the include
 * path selects, and the functions below. Its patch/, unwind/ and measure/ supply the headers of those names.
 */
#ifndef SRC_ARCH_ARCH_H
#define SRC_ARCH_ARCH_H

#include "libprof/shared/eh-frame.h"

#include <elf.h>

#include "cpu.h"

/* Learns what the CPU can do. It comes before all else. */
void arch_start(void);

/* The most that the kernel may now put on a stack for one signal. */
size_t arch_signal_frame_size(void);

/* Whether arch_prctl with this first argument asks for registers that make that larger. */
bool arch_asks_for_more_state(uintptr_t request);

/* Whether this value of GLIBC_TUNABLES has the loader turn on shadow stacks. */
bool arch_shadow_stacks_requested(const char *tunables);

/* Whether arch_ticks() runs at one rate on all cores. */
bool arch_ticks_are_steady(void);

/* Makes code that has been written visible to instruction fetches. */
void arch_flush_code(uintptr_t start, uintptr_t end);

/* They go by their DWARF numbers. */
struct registers {
	uintptr_t pc;
	uint64_t known;
	uint64_t value[EH_REGISTERS];
};

#endif
