/* src/arch/aarch64/cpu.h: the constants and inline functions that src/arch/arch.h asks of a CPU. */
#ifndef SRC_ARCH_AARCH64_CPU_H
#define SRC_ARCH_AARCH64_CPU_H

enum {
	ARCH_MACHINE = EM_AARCH64,
	ARCH_TIMER_TASK_WORK_SINCE = 516, /* Linux 5.16 */
	ARCH_AUDIT_VERSION = 2,           /* from glibc 2.35 on, the loader refuses version 1 */
	ARCH_RELOC_INDIRECT = R_AARCH64_IRELATIVE,
	ARCH_RELOC_JUMP_SLOT = R_AARCH64_JUMP_SLOT,
	ARCH_RELOC_RELATIVE = R_AARCH64_RELATIVE,
	ARCH_RELOC_TLS_OFFSET = R_AARCH64_TLS_TPREL,
	ARCH_DWARF_FP = 29,
	ARCH_DWARF_LINK = 30,
	ARCH_DWARF_SP = 31,
	ARCH_DWARF_PC = 32,
	ARCH_CALL_MAX = 4,
	ARCH_CALL_PUSHES = 0, /* its return address */
	ARCH_CODE_ALIGN = 4,
	ARCH_PATCH_MAX = 4,
	ARCH_CALL_SIZE = 4,
	ARCH_ADDRESS_BITS = 48,
	ARCH_REDIRECT_MAX = 112,
	ARCH_STUBS_START = 192,
	ARCH_THUNK_SIZE = 32,
	ARCH_JUMP_REACH = 0x7ff0000,
};

#define ARCH_VDSO_CLOCK "__kernel_clock_gettime"

/* The counter may run as slowly as 24 MHz. It is scaled to at least 1 GHz, so that a mean of many readings,
 * such as the cost of a probe, is not rounded to a whole step. */
extern unsigned a64_tick_shift __attribute__((visibility("hidden")));

/* Keeps the SVE registers and streaming mode, which the kernel discards. */
long arch_syscall(long number, long a, long b, long c, long d, long e, long f);

/* Adds in a way that a signal handler cannot split. Only the calling thread may change *SUM. */
static inline void arch_add_local(uint64_t *sum, uint64_t amount)
{
	__atomic_fetch_add(sum, amount, __ATOMIC_RELAXED);
}

static inline uint64_t arch_ticks(void)
{
	uint64_t count;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
	return count << a64_tick_shift;
}

static inline uintptr_t arch_thread_pointer(void)
{
	uintptr_t pointer;

	__asm__("mrs %0, tpidr_el0" : "=r"(pointer));
	return pointer;
}

static inline uint64_t arch_ticks_in_order(void)
{
	uint64_t count;

	__asm__ volatile("isb; mrs %0, cntvct_el0; isb" : "=r"(count) : : "memory");
	return count << a64_tick_shift;
}

/* The calling thread's pointer to its vector of TLS blocks. */
static inline void *arch_tls_vector(void)
{
	void *vector;

	__asm__ volatile("mrs %0, tpidr_el0; ldr %0, [%0]" : "=r"(vector) : : "memory");
	return vector;
}

/* Takes off a signature. The instruction is xpaclri, which does nothing on a CPU that cannot sign. */
static inline uintptr_t arch_plain_address(uintptr_t return_address)
{
	register uintptr_t x30 __asm__("x30") = return_address;

	__asm__("hint 7" : "+r"(x30));
	return x30;
}

#endif
