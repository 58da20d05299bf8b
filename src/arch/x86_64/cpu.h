/* src/arch/x86_64/cpu.h: the constants and inline functions that src/arch/arch.h asks of a CPU. */
#ifndef SRC_ARCH_X86_64_CPU_H
#define SRC_ARCH_X86_64_CPU_H

enum {
	ARCH_MACHINE = EM_X86_64,
	ARCH_TIMER_TASK_WORK_SINCE = 509, /* Linux 5.9 */
	ARCH_AUDIT_VERSION = 1,
	ARCH_RELOC_INDIRECT = R_X86_64_IRELATIVE,
	ARCH_RELOC_JUMP_SLOT = R_X86_64_JUMP_SLOT,
	ARCH_RELOC_RELATIVE = R_X86_64_RELATIVE,
	ARCH_RELOC_TLS_OFFSET = R_X86_64_TPOFF64,
	ARCH_DWARF_FP = 6,
	ARCH_DWARF_SP = 7,
	ARCH_DWARF_PC = 16,
	ARCH_DWARF_LINK = 16, /* it has no such register */
	ARCH_CALL_MAX = 7,
	ARCH_CALL_PUSHES = 1, /* its return address */
	ARCH_CODE_ALIGN = 1,
	ARCH_PATCH_MAX = 5,
	ARCH_CALL_SIZE = 5,
	ARCH_ADDRESS_BITS = 47,
	ARCH_REDIRECT_MAX = 128,
	ARCH_STUBS_START = 128,
	ARCH_THUNK_SIZE = 32,
	ARCH_THUNK_RETURN = 9,
	ARCH_JUMP_REACH = 0x7fff0000,
};

#define ARCH_VDSO_CLOCK "__vdso_clock_gettime"

static inline long arch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	register long r10 __asm__("r10") = d;
	register long r8 __asm__("r8") = e;
	register long r9 __asm__("r9") = f;
	long result;

	__asm__ volatile("syscall"
	                 : "=a"(result)
	                 : "a"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
	                 : "rcx", "r11", "memory");
	return result;
}

static inline uintptr_t arch_thread_pointer(void)
{
	uintptr_t pointer;

	__asm__("mov %%fs:0, %0" : "=r"(pointer));
	return pointer;
}

/* Adds in a way that a signal handler cannot split. Only the calling thread may change *SUM. */
static inline void arch_add_local(uint64_t *sum, uint64_t amount)
{
	__asm__ volatile("addq %1, %0" : "+m"(*sum) : "er"(amount) : "cc");
}

static inline uint64_t arch_ticks(void)
{
	return __builtin_ia32_rdtsc();
}

static inline uint64_t arch_ticks_in_order(void)
{
	uint32_t low, high;

	__asm__ volatile("lfence; rdtsc" : "=a"(low), "=d"(high) : : "memory");
	return (uint64_t)high << 32 | low;
}

/* The calling thread's pointer to its vector of TLS blocks. */
static inline void *arch_tls_vector(void)
{
	void *vector;

	__asm__ volatile("mov %%fs:8, %0" : "=r"(vector));
	return vector;
}

static inline uintptr_t arch_plain_address(uintptr_t return_address)
{
	return return_address;
}

#endif
