/* What the CPU can do. */
#include "src/arch/arch.h"

#include <cpuid.h>

void arch_start(void)
{
}

bool arch_ticks_are_steady(void)
{
	enum {
		INVARIANT_TSC = 1 << 8
	};
	unsigned a, b, c, d;

	/* Every x86-64 CPU has this leaf, and a virtual machine makes asking first slow. */
	__cpuid(0x80000007, a, b, c, d);
	return d & INVARIANT_TSC;
}

void arch_flush_code(uintptr_t start __attribute__((unused)), uintptr_t end __attribute__((unused)))
{
}
