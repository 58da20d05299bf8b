/* What the CPU can do. */
#include "src/arch/aarch64/cpu-features.h"
#include "src/arch/arch.h"

#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/base/sys.h"

/* The kernel's and the ABI's numbers, which older headers lack. */
enum {
	CAPABLE_OF_ATOMICS = 1 << 8,
	CAPABLE_OF_SVE = 1 << 22,
	CAPABLE2_OF_SME = 1 << 23,
};

uint8_t a64_features;
unsigned a64_tick_shift;

/* CTR_EL0, which the kernel may have to emulate. */
static uint64_t cache_type;

void arch_start(void)
{
	uintptr_t first = startup_value(AT_HWCAP), second = startup_value(AT_HWCAP2);
	uint64_t frequency;

	a64_features = (first & CAPABLE_OF_ATOMICS ? 1 << HAS_ATOMICS : 0) |
	               (first & CAPABLE_OF_SVE ? 1 << HAS_SVE : 0) |
	               (second & CAPABLE2_OF_SME ? 1 << HAS_SME : 0);
	__asm__ volatile("mrs %0, ctr_el0; mrs %1, cntfrq_el0" : "=r"(cache_type), "=r"(frequency));
	for (; frequency && frequency < 1000000000; frequency *= 2)
		a64_tick_shift++;
}

bool arch_ticks_are_steady(void)
{
	return true;
}

void arch_flush_code(uintptr_t start, uintptr_t end)
{
	enum {
		DATA_IS_COHERENT = 1 << 28,
		CODE_IS_COHERENT = 1 << 29,
	};
	size_t data_line = 4UL << (cache_type >> 16 & 15), code_line = 4UL << (cache_type & 15);

	if (!(cache_type & DATA_IS_COHERENT))
		for (uintptr_t at = round_down(start, data_line); at < end; at += data_line)
			__asm__ volatile("dc cvau, %0" : : "r"(at) : "memory");
	__asm__ volatile("dsb ish" : : : "memory");
	if (!(cache_type & CODE_IS_COHERENT)) {
		for (uintptr_t at = round_down(start, code_line); at < end; at += code_line)
			__asm__ volatile("ic ivau, %0" : : "r"(at) : "memory");
		__asm__ volatile("dsb ish" : : : "memory");
	}
	__asm__ volatile("isb" : : : "memory");
}

bool arch_shadow_stacks_requested(const char *tunables)
{
	static const char name[] = "glibc.cpu.aarch64_gcs=";
	const char *setting = strstr(tunables, name);

	return setting && setting[sizeof name - 1] != '0';
}

size_t arch_signal_frame_size(void)
{
	enum {
		WITH_LONGEST_SVE = 9984 /* without any it is about half */
	};

	return smaller(larger(startup_value(AT_MINSIGSTKSZ), WITH_LONGEST_SVE / 2), WITH_LONGEST_SVE);
}

bool arch_asks_for_more_state(uintptr_t request __attribute__((unused)))
{
	return false;
}
