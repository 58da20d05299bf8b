/* What the CPU can do. */
#include "src/arch/arch.h"

#include "src/base/string.h"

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

/* They are off unless glibc.cpu.hwcaps names them, without a minus. */
bool arch_shadow_stacks_requested(const char *tunables)
{
	return strstr(tunables, "=SHSTK") || strstr(tunables, ",SHSTK");
}
