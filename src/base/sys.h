/* src/base/sys.h: system calls without libc. They return -errno and never touch the program's errno. */
#ifndef SRC_BASE_SYS_H
#define SRC_BASE_SYS_H

#include "src/arch/arch.h"
#include "src/base/permits.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* Linux 5.14. An older one refuses them, and the pages come by faults. */
#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22
#define MADV_POPULATE_WRITE 23
#endif

#ifndef MADV_DONTNEED_LOCKED
#define MADV_DONTNEED_LOCKED 24
#endif
#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102
#endif

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define PUBLISH(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELEASE)
#define ADD(place, amount) __atomic_fetch_add(&(place), (amount), __ATOMIC_SEQ_CST)
/* On failure, stores what it found in EXPECTED. */
#define SWAP_IF(place, expected, value)                                                                      \
	__atomic_compare_exchange_n(&(place), &(expected), (value), false, __ATOMIC_SEQ_CST, __ATOMIC_ACQUIRE)
/* Orders stores as a signal handler on this thread sees them. */
#define SIGNAL_FENCE() __atomic_signal_fence(__ATOMIC_SEQ_CST)

enum {
	SYS_NUMBERS = 512
};

/* A bit for each call that a seccomp filter may kill the program for. */
extern uint8_t sys_avoided[SYS_NUMBERS / 8] __attribute__((visibility("hidden")));

static inline void sys_avoid(unsigned number)
{
	__atomic_fetch_or(&sys_avoided[number / 8], 1 << number % 8, __ATOMIC_SEQ_CST);
}

/* A call that the program has forbidden fails with -EPERM, without reaching the kernel. */
static inline long sys_call(long number, long a, long b, long c, long d, long e, long f)
{
	if (!may(MAY_CALL_KERNEL) || UNLIKELY(sys_avoided[number / 8] & 1 << number % 8))
		return -EPERM;
	return arch_syscall(number, a, b, c, d, e, f);
}

/* SYS(openat, AT_FDCWD, path, flags) */
#define SYS(...) SYS_WITH_SIX(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYS_WITH_SIX(name, a, b, c, d, e, f, ...)                                                            \
	sys_call(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

static inline int sys_open(const char *path, int flags, int mode)
{
	return (int)SYS(openat, AT_FDCWD, path, flags | O_CLOEXEC, mode);
}

/* NULL on failure. */
static inline void *sys_map(void *hint, size_t size, int protection, int flags, int fd, uint64_t offset)
{
	long address = SYS(mmap, hint, size, protection, flags, fd, offset);

	return address < 0 ? NULL : (void *)address;
}

/* Whether the 8 bytes at ADDRESS can be read. */
bool sys_readable(uintptr_t address);
bool sys_range_readable(uintptr_t start, size_t size);
/* Whether the aligned word at ADDRESS can be written. */
bool sys_writable(uintptr_t address);

/* No real mask has the bit of SIGKILL. */
#define SYS_SIGNALS_UNCHANGED (1ULL << 8)

/* Blocks every signal and returns the old mask, or SYS_SIGNALS_UNCHANGED. */
uint64_t sys_block_signals(void);
/* The same, unless the stack may overflow meanwhile: the kernel would kill a program that can catch that. */
uint64_t sys_block_signals_if_room(void);
bool sys_stack_has_room(void);
/* To valgrind a look below the stack pointer is an error of the program, so there is taken to be room. */
extern bool sys_stack_is_watched;
/* The calling thread's alternate stack, which may have no guard, ends at LOWEST; 0 if it has none. */
void sys_note_signal_stack(uintptr_t lowest);
void sys_restore_signals(uint64_t mask);

/* Whether a file may grow to SIZE without SIGXFSZ. */
bool sys_file_size_allowed(uint64_t size);

/* strerror(-ERROR), for the errors that files and memory can give. */
const char *sys_error_text(long error);

static inline uintptr_t round_down(uintptr_t value, size_t power_of_two)
{
	return value & ~(uintptr_t)(power_of_two - 1);
}

static inline uintptr_t round_up(uintptr_t value, size_t power_of_two)
{
	return round_down(value + power_of_two - 1, power_of_two);
}

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

/* By how much A exceeds B, if at all. */
static inline uint64_t excess(uint64_t a, uint64_t b)
{
	return a - smaller(a, b);
}

static inline uint64_t larger(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

#endif
